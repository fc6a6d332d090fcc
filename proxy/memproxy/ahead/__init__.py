"""Has llama-server read the start of the next request while the operator reads and types."""
