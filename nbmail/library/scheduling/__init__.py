"""Run a front end's work in the background, and keep its snapshot current. No Qt is used here."""
