"""The message list, the reader and the evidence beside it."""
