"""Finds the dialect of a route, and reads a request's body with it."""

import json

from memcommon.nesting import nests_deeper
from memproxy.dialects.completions import Completions
from memproxy.dialects.dialect import Dialect
from memproxy.dialects.messages import Messages
from memproxy.dialects.responses import Responses
from memproxy.http.errors import ProxyError
from memproxy.prompt.chat import Chat
from memproxy.prompt.messages import is_message

MAX_NESTING = 100
MAX_TEXT_CHARS = 8_000_000  # far beyond any model's context; photos do not count

DIALECTS: dict[str, Dialect] = {
    path: dialect for dialect in (Completions(), Messages(), Responses()) for path in dialect.paths
}


def parse_chat(raw: bytes, dialect: Dialect) -> Chat | None:
    """Return None for a body that is not a normal chat, which is then llama-server's to judge."""
    too_deep = ProxyError(400, f"The request's JSON is nested deeper than the proxy's limit of {MAX_NESTING} levels.")
    try:
        body = json.loads(raw)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        return None
    if nests_deeper(body, MAX_NESTING):
        raise too_deep
    try:
        chat = dialect.read(body)
        if not all(map(is_message, chat.messages)) or not chat.questions_at:
            return None
    except (LookupError, TypeError, AttributeError, ValueError):
        return None
    if chat.length > MAX_TEXT_CHARS:
        raise ProxyError(413, f"The chat has more text than the proxy's limit of {MAX_TEXT_CHARS:,} characters.")
    return chat


def encode_chat(chat: Chat, dialect: Dialect) -> bytes:
    return json.dumps(dialect.write(chat), separators=(",", ":")).encode()
