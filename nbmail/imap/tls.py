"""Decide which certificates are trusted, for mail servers and for the web pages that find them and sign in to them."""

import ssl

import truststore

from nbmail.errors import failing_as


def verifying_context(ca_file: str, with_the_systems: bool = False) -> ssl.SSLContext:
    """Trust the certificates in this file, or without one, those in the system's own store."""
    kind = ssl.SSLContext if ca_file and not with_the_systems else truststore.SSLContext
    context = kind(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file:
        with failing_as("read", ca_file):
            context.load_verify_locations(ca_file)
    return context
