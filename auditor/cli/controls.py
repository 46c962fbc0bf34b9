"""`controls`."""

COMMANDS = ()
