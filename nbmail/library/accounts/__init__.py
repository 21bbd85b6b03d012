"""IMAP accounts: mirror them, file their new mail, and learn from corrections. docs/accounts.md has the rules."""
