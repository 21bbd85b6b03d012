"""Decide each message's verdict and category. Nothing here changes the user's work."""
