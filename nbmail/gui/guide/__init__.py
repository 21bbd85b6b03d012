"""The guide that F1 opens. It shows the pages in docs/."""
