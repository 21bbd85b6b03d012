"""Bytes to a decoded message, and its identity."""
