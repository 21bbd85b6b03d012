"""From a message to its token ids."""
