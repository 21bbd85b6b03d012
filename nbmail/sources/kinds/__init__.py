"""Recognise the kinds of file. A module registers its kinds when it is imported here."""

from nbmail.sources.kinds import archives, client_stores, emlx, mbox_file, message, outlook, unopened

__all__ = ["archives", "client_stores", "emlx", "mbox_file", "message", "outlook", "unopened"]
