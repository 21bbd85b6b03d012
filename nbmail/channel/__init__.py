"""Let one of nbmail's processes ask another that has the same user and data directory. No port is opened."""
