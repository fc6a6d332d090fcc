"""The operator's memory: entries, their SQLite store, recall, and the `memstore` command."""
