"""Frozen values and their hashes. Nothing here does I/O."""
