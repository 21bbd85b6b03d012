"""The programs that mail clients call."""
