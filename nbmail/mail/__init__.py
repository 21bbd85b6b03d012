"""Decode a message from its bytes, and work out its id."""
