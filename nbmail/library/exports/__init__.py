"""Write the chosen mail, and check what was written."""
