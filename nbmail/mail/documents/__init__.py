"""Read the text inside attached files, for the search. Only workers do, since a file may hang or crash a reader."""
