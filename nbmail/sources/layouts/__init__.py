"""The folder layouts, one module each. A module registers its layout when it is imported here."""

from nbmail.sources.layouts import maildir, mh, plain, proton, thunderbird

__all__ = ["maildir", "mh", "plain", "proton", "thunderbird"]
