"""Keeps text from acting as chat-template markup."""

import re

# Qwen's control tokens (<|im_end|>) and the tags that its template and llama-server's parser act on.
_MARKUP = re.compile(r"<(?=[|｜]|/?(?:think|tools|tool_call|tool_response)>)")


def defuse(text: str) -> str:
    """llama-server turns a literal control token in a message into the real one, which would forge a turn."""
    return _MARKUP.sub("< ", text)
