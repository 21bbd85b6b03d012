"""What the widgets of a window share: the session and its parts."""
