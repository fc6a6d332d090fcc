"""What every part of qwen-memstore knows about llama-server: the profiles, and how to ask a model."""

VERSION = "2.0.0"
