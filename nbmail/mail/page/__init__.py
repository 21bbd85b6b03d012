"""Rebuild a message as paragraphs and grids, and write those as the HTML that the reader shows."""
