"""`score`, `repair` and `regrade`."""

COMMANDS = ()
