"""Work out a message's folders and flags from what its client has stored."""
