"""The dialogs, the page and the commands for categories and rules."""
