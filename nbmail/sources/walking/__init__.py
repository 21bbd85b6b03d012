"""Walk a tree of files, and hand each to the reader of its kind."""
