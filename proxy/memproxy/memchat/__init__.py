"""`qwen-memchat`: a terminal chat through the proxy, which leaves a transcript for the proposer."""
