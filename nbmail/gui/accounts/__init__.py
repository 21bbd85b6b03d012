"""The dialogs and the banner for IMAP accounts."""
