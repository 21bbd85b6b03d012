"""Work out what CSS and HTML attributes say of an element, and which text they hide."""
