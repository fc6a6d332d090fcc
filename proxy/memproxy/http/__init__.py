"""Carries requests between clients and llama-server. It knows nothing about memory."""
