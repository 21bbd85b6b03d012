"""Scripts for working on nbmail. None is installed with it."""
