"""Reads what harnesses and people leave on disk."""
