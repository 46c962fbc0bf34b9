"""Runs cells in a sandbox and captures what happened."""
