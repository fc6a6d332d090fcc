"""The steps that a chat takes from its request to its reply."""
