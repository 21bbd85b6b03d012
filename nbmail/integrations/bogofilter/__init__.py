"""`nbmail-filter`, which stands in for bogofilter."""
