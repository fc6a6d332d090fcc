"""This package serves the memory page at /memory, and the chat with its panel at /memory/chat."""
