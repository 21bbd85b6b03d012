"""The dialogs and commands for IMAP accounts."""
