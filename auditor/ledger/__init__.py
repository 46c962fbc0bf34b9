"""The append-only, hash-chained store. No other package knows its tables."""
