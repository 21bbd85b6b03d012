"""What the widgets share: the session, and marks on their way to the store."""
