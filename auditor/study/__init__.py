"""Plans, amendments, statistics and comparison. Nothing here does I/O."""
