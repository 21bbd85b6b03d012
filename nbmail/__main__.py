from nbmail.launch import nbmail

if __name__ == "__main__":
    nbmail()
