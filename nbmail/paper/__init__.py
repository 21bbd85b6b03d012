"""Lay a message out with Qt, for the reader and as a PDF. Outside the window, only workers load this package."""
