"""`compare`, `claim` and `methods`."""

COMMANDS = ()
