"""The proxy in front of llama-server, which adds approved entries to each chat."""
