"""From a record to a verdict, and from verdicts to counts. Nothing here does I/O."""
