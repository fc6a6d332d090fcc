"""What passes between the proxy and a stage: the work order, and the object that comes back."""

import json
from dataclasses import dataclass, field
from typing import Any

from memcommon import VERSION
from memcommon.nesting import nests_deeper
from memproxy.stages.header import AFTER_REPLY, BEFORE_MODEL
from memproxy.stages.options import StageSettings

ORDER_VERSION = 1
MAX_NESTING = 64
ACTED_ON = ("context", "memory")
_EXCERPT_CHARS = 80


class BadOutput(Exception):
    """The message says why the stage's output cannot be used, and holds none of it."""

    def __init__(self, message: str, excerpt: str = "") -> None:
        super().__init__(message)
        self.excerpt = excerpt


@dataclass
class WorkOrder:
    settings: StageSettings
    profile: str
    query: str
    messages_json: str  # encoded once for all stages, since photos can make it many megabytes
    memory: str
    results: dict[str, Any] = field(default_factory=dict)
    reply: str | None = None

    @property
    def hook(self) -> str:
        return BEFORE_MODEL if self.reply is None else AFTER_REPLY

    def encode(self) -> bytes:
        """The order is one line of ASCII, which any locale can read, and in which half a surrogate pair is harmless."""
        fields = {
            "version": ORDER_VERSION,
            "hook": self.hook,
            "proxy": VERSION,
            "home": str(self.settings.home),
            "sql_python": self.settings.sql_python,
            "profile": self.profile,
            "query": self.query,
            "memory": self.memory,
            "results": self.results,
        }
        if self.reply is not None:
            fields["reply"] = self.reply
        return f'{json.dumps(fields)[:-1]}, "messages": {self.messages_json}}}\n'.encode()


def parse_output(stdout: bytes) -> dict[str, Any]:
    """Printing nothing is the same as printing {}."""
    try:
        output = json.loads(stdout.strip() or b"{}")
    except (ValueError, RecursionError):
        output = None
    if not isinstance(output, dict):
        excerpt = stdout.decode(errors="replace").strip()[:_EXCERPT_CHARS]
        raise BadOutput("its output is not a JSON object", repr(excerpt))
    if nests_deeper(output, MAX_NESTING):
        raise BadOutput(f"its output nests more than {MAX_NESTING} levels deep")
    for key in ACTED_ON:
        text = output.get(key)
        if isinstance(text, str):
            # llama-server refuses a whole chat over one lone surrogate.
            output[key] = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        elif text is not None:
            raise BadOutput(f"its {key!r} is not a string")
    return output
