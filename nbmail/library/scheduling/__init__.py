"""Run the window's work in the background, and keep its snapshot up to date. No Qt is used here."""
