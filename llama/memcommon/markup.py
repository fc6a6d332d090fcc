"""Keeps text from acting as chat-template markup, on any family of models."""

import re

# Each alternative matches only a marker's first character, so that a space can follow it.
_MARKER = re.compile(
    r"""
      [<\[] (?= [|｜] )                                   # Qwen, Llama 3, Phi, DeepSeek, EXAONE
    | < (?= /? [\w-]{0,30} [_|:=] [\w|:=-]{0,40} > )      # <start_of_turn>, <turn|>, <seed:bos>, <tool_call>
    | < (?= /? (?: s | bos | eos | sop | eop | sep | SYS | role | system | user | assistant | 用户 | AI
                 | think | tool | tools | TOOLCALL | function | response ) > )
    | \[ (?= /? (?: INST | THINK | ARGS | [gs]MASK | [A-Z]{1,20}_[A-Z_]{1,20} ) \] )  # Mistral, Llama 2, GLM
    | \] (?= ~!?b[\[\]] ) | \[ (?= e~\[ )                 # MiniMax
    """,
    re.VERBOSE,
)


def defuse(text: str) -> str:
    """Break each marker with a space. llama-server would turn it into the real control token, which forges a turn."""
    return _MARKER.sub(r"\g<0> ", text)
