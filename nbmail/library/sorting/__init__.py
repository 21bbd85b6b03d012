"""The user's categories and rules: changing them, applying them, and guessing the rest."""
