"""The memory page, at /memory."""
