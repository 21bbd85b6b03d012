"""The kinds of file, one module each. A module registers its kinds when it is imported here."""

from nbmail.sources.kinds import archives, emlx, mbox_file, message, outlook, unopened

__all__ = ["archives", "emlx", "mbox_file", "message", "outlook", "unopened"]
