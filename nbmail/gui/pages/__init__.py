"""The Senders page and the welcome page."""
