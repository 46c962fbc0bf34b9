"""`export` and `import`."""

COMMANDS = ()
