"""The wire formats in which clients chat, one module for each."""
