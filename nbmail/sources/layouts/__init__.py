"""Recognise how mail clients arrange folders. A module registers its layouts when it is imported here."""

from nbmail.sources.layouts import evolution, gmvault, got_your_back, maildir, mh, plain, proton, thunderbird, vault

__all__ = ["evolution", "gmvault", "got_your_back", "maildir", "mh", "plain", "proton", "thunderbird", "vault"]
