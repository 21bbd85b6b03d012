"""Tokens, counts, models, calibration and evaluation. No Qt, files or SQL."""
