"""Recognise the kinds of file. A module registers its kinds when it is imported here."""

from nbmail.sources.kinds import archives, emlx, mbox_file, message, outlook, unopened

__all__ = ["archives", "emlx", "mbox_file", "message", "outlook", "unopened"]
