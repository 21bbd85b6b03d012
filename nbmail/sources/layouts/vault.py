"""Recognise the metadata files of a Google Vault export. `folders/vault.py` reads them."""

from nbmail.sources.folders.vault import METADATA_SUFFIXES
from nbmail.sources.walking.registry import Layout, register_layout


@register_layout
class VaultLayout(Layout):
    """Has an archive unpack the metadata. The mail is in mbox files, which need no claim."""

    side_files = METADATA_SUFFIXES
