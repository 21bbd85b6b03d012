"""Guess which of the user's categories a message belongs in. docs/categories.md has the method."""
