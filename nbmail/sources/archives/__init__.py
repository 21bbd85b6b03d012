"""Read the mail in zip and tar files."""
