"""nbmail with no window: an icon in the tray, and the process that works for it."""
