"""The kinds of file, one module each. A module registers its kinds when it is imported here."""

from nbmail.sources.kinds import archives, emlx, mbox_file, message, not_mail, outlook, unopened

__all__ = ["archives", "emlx", "mbox_file", "message", "not_mail", "outlook", "unopened"]
