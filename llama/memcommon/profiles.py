"""The two models, and the settings that follow from choosing one."""

from typing import Literal, NamedTuple

Place = Literal["system", "user"]


class Profile(NamedTuple):
    name: str
    model: str
    server_port: int
    proxy_port: int
    place: Place
    chunk_chars: int
    call_timeout: int


PROFILES = {
    "4b": Profile("4b", "Qwen3-4B", 8080, 8090, "system", chunk_chars=2000, call_timeout=3600),
    # The small model gives system text little weight, so its facts go beside the question.
    "05b": Profile("05b", "Qwen2.5-0.5B", 8081, 8091, "user", chunk_chars=3000, call_timeout=900),
}
DEFAULT_PROFILE = "4b"
