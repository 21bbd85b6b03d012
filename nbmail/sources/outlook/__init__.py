"""Read Outlook's files, and keep their mail in the cache as MIME."""
