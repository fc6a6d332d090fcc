"""What the proxy, the store, the stages and the proposer share."""

VERSION = "3.0.0"
