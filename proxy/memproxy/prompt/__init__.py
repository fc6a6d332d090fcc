"""Pure functions that decide what a chat is told, and write that into its messages."""
