"""Finds the model that is running, waits while it loads, and asks it about a chunk."""

import ipaddress
import socket
import time
from urllib.parse import urlsplit

from memcommon.client import CONNECT_TIMEOUT, Answer, Client, Loading, ModelError, Refused, Unreachable
from memproposer.display import say
from memproposer.errors import ProposerError
from memproposer.prompt import MAX_REPLY_TOKENS, Question
from memproposer.settings import BACKGROUND

POLL_SECONDS = 1.0


def running_profile(servers: dict[str, str], patience: float) -> str:
    """Return the first profile whose server answers. A server that is only starting is given `patience` seconds."""
    deadline = time.monotonic() + patience
    announced = False
    while True:
        for profile, url in servers.items():
            if _answers(url):
                return profile
        starting = [url for url in servers.values() if _is_starting(url)]
        if not starting or time.monotonic() >= deadline:
            advice = f"Start one with `docker compose --profile {next(iter(servers))} up -d`."
            raise ProposerError(f"no model is running at {' or '.join(servers.values())}. {advice}")
        if not announced:
            say(f"Waiting for {' or '.join(starting)} to start. Its first start downloads the model.")
            announced = True
        time.sleep(POLL_SECONDS)


def _answers(url: str) -> bool:
    with Client(url, timeout=CONNECT_TIMEOUT, background=BACKGROUND) as client:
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


def ask(client: Client, question: Question, patience: float) -> Answer:
    """A model that is loading is given `patience` seconds."""
    deadline = None
    while True:
        try:
            return _ask_for_json(client, question)
        except Loading as error:
            if deadline is None:  # counted from now, because the proxy may have held the question for hours
                deadline = time.monotonic() + patience
                say(f"Waiting for the model, because {error}")
            if time.monotonic() >= deadline:
                raise
        time.sleep(POLL_SECONDS)


def _ask_for_json(client: Client, question: Question) -> Answer:
    instructions, text, grammar, bias = question
    try:
        return client.ask(instructions, text, grammar=grammar, max_tokens=MAX_REPLY_TOKENS, bias=bias)
    except Refused as error:
        say(f"Retrying once without enforced JSON, because {error}")
        return client.ask(instructions, text, grammar=None, max_tokens=MAX_REPLY_TOKENS)
