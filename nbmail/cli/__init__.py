"""The `nbmail` command."""
