"""Turn a message into token ids."""
