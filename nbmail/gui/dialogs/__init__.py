"""The dialogs for exporting, the ledger, settings, mail clients and help."""
