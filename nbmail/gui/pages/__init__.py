"""The pages that are one module each."""
