"""The SQLite files in the user data directory."""
