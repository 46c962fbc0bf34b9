"""`plan` and `attribute`."""

COMMANDS = ()
