"""Decide which certificates are trusted, for mail servers and for the web pages that find them and sign in to them."""

import ssl

import truststore

from nbmail.errors import failing_as


def verifying_context(ca_file: str, with_the_systems: bool = False) -> ssl.SSLContext:
    """Trust the certificates in this file, or without one, those in the system's own store."""
    if not ca_file:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with failing_as("read", ca_file):
        context = ssl.create_default_context(cafile=ca_file)
    if with_the_systems:
        context.load_default_certs()
    return context
