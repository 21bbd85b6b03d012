"""Build copies of nbmail that need no Python."""
