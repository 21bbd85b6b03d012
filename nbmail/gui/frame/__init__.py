"""The main window, and all that stands around its pages."""
