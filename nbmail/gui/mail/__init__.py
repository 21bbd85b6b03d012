"""The message list, the reader, and the panel that explains a score."""
