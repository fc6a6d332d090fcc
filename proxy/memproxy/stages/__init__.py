"""Finds and runs stages: small programs that read a work order on stdin and print a JSON object."""
