"""Decides who has the model, and keeps what the model has read."""
