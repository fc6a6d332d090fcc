"""The subcommands of `memstore`. Each gets the Store as click's context object."""
