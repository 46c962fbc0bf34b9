"""`report`."""

COMMANDS = ()
