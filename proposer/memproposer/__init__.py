"""Reads transcripts, asks a local model for facts, checks them, and writes a file for `memstore propose`."""
