"""The pages and dialogs for categories and rules."""
