"""Recognise how mail clients arrange folders. A module registers its layouts when it is imported here."""

from nbmail.sources.layouts import maildir, mh, plain, proton, thunderbird

__all__ = ["maildir", "mh", "plain", "proton", "thunderbird"]
