"""Write messages out, with one module for each output format."""
