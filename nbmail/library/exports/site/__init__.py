"""Export mail as web pages that open from a folder, offline."""
