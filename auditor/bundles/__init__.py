"""The bundle: one file that holds an audit, and that a stranger can check."""
