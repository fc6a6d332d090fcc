"""`remember:` and `forget:` turns that the proxy carried out. Read again, they could bring a forgotten fact back."""

import re

_COMMAND = re.compile(r"\s*(?:remember|forget):", re.IGNORECASE)
# Known by their wording: an answer carries the proxy's name only if the client named no model.
# The asterisks are gone where the chat was copied from the screen.
_RECEIPT = re.compile(
    r"""\s*(\*\*|)(?:
      (?:Saved|Already\ saved)\1\ as\ entry\ \d+: | Not\ saved\1:
    | Forgotten\1:\ entr(?:y|ies)\ \d | Not\ forgotten\1\ completely: | Nothing\ forgotten\1(?:[:.]|\ yet\.)
    )""",
    re.VERBOSE,
)


def is_command(text: str) -> bool:
    return bool(_COMMAND.match(text))


def was_carried_out(turn: str, reply: str) -> bool:
    return is_command(turn) and bool(_RECEIPT.match(reply))
