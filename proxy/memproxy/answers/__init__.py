"""Scores the answers of whichever model is running, on an invented life."""
