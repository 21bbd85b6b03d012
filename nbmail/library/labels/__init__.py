"""The user's labels: marks, their undo history, their backups, and labels to suggest."""
