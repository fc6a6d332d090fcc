"""Finds the model that is running, waits while it loads, and asks it about a chunk."""

import ipaddress
import socket
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from memcommon.client import CONNECT_TIMEOUT, Answer, Client, Loading, ModelError, Refused, Unreachable
from memproposer.errors import ProposerError
from memproposer.prompt import GRAMMAR, INSTRUCTIONS, MAX_REPLY_TOKENS, question

POLL_SECONDS = 1.0

Say = Callable[[str], None]


def running_profile(servers: dict[str, str], patience: float, say: Say) -> str:
    """The first profile whose server answers. A server that is only starting is given `patience` seconds."""
    deadline, announced = time.monotonic() + patience, False
    while True:
        if up := next((profile for profile, url in servers.items() if _answers(url)), None):
            return up
        starting = [url for url in servers.values() if _is_starting(url)]
        if not starting or time.monotonic() >= deadline:
            advice = f"Start one with `docker compose --profile {next(iter(servers))} up -d`."
            raise ProposerError(f"no model is running at {' or '.join(servers.values())}. {advice}")
        if not announced:
            say(f"Waiting for {' or '.join(starting)} to start. Its first start downloads the model.")
            announced = True
        time.sleep(POLL_SECONDS)


def _answers(url: str) -> bool:
    with Client(url, timeout=CONNECT_TIMEOUT) as client:
        try:
            client.check_ready()
        except ModelError as error:
            return not isinstance(error, Unreachable)
    return True


def _is_starting(url: str) -> bool:
    """In Compose a container's name resolves only while it runs, and it listens only once it has its model."""
    try:
        return not ipaddress.ip_address(socket.gethostbyname(urlsplit(url).hostname or "")).is_loopback
    except (OSError, ValueError):
        return False


def ask(client: Client, text: str, patience: float, say: Say) -> Answer:
    deadline, announced = time.monotonic() + patience, False
    while True:
        try:
            return _ask_for_json(client, text, say)
        except Loading:
            if time.monotonic() >= deadline:
                raise
        if not announced:
            say(f"Waiting for the model at {client.url} to load.")
            announced = True
        time.sleep(POLL_SECONDS)


def _ask_for_json(client: Client, text: str, say: Say) -> Answer:
    try:
        return client.ask(INSTRUCTIONS, question(text), grammar=GRAMMAR, max_tokens=MAX_REPLY_TOKENS)
    except Refused as error:
        say(f"Retrying once without enforced JSON, because {error}")
        return client.ask(INSTRUCTIONS, question(text), grammar=None, max_tokens=MAX_REPLY_TOKENS)
