"""Bring mail in: scan the sources, parse in workers, and read messages again."""
