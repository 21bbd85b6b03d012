"""Talk to IMAP servers. Nothing here knows of the data directory."""
