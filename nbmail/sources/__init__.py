"""Find the mail in files, folders and archives, and yield its locations and bytes. Sources are only read."""
