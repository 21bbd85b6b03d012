"""One module per mail container, each yielding locations and bytes. Sources are only read."""
