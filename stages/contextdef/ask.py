"""Puts one question to the 0.5B server."""

import os
import socket
from contextlib import suppress
from threading import Event, Thread
from urllib.parse import urlsplit

from contextdef.definition import GRAMMAR, Definition, parse_definition
from memcommon.markup import defuse
from memcommon.profiles import PROFILES

PROFILE = PROFILES["05b"]
URL_VARIABLE = "CONTEXTDEF_URL"
DEFAULT_URL = f"http://127.0.0.1:{PROFILE.server_port}"
PROBE_SECONDS = 0.25
QUESTION_CHARS = 400
MAX_TOKENS = 300

# Short, because a slow machine must read it. Unlike any chat's system text, so that the server keeps both cached.
INSTRUCTIONS = """\
Label the question as JSON. Do not answer it. subject: its topic, in a few words. intent: what the asker wants. \
terms: its key words.
Question: Why does my bike chain squeak after rain?
{"subject":"squeaking bike chain","intent":"find the cause","terms":["bike chain","squeak","rain"]}"""


class ContextdefError(Exception):
    """The message is written for the operator."""


def configured_url() -> str:
    return os.environ.get(URL_VARIABLE) or DEFAULT_URL


def define(question: str, url: str) -> Definition:
    if not _is_listening(url):
        raise ContextdefError(
            f"the 0.5B server is not running at {url}. Start it with `docker compose --profile 05b up -d`, "
            "or put `contextdef_stage.py enabled=no` in stages.control"
        )
    # Loading httpx takes much of the time within which a missing server must be reported.
    from memcommon.client import Client, ModelError

    try:
        with Client(url, timeout=PROFILE.call_timeout, background="stage") as client:
            answer = client.ask(INSTRUCTIONS, _prompt(question), grammar=GRAMMAR, max_tokens=MAX_TOKENS)
        return parse_definition(answer.text, question)
    except ModelError as error:
        raise ContextdefError(str(error)) from error
    except ValueError as error:
        raise ContextdefError(f"the model at {url} gave no whole subject, intent and terms ({error})") from error


def _prompt(question: str) -> str:
    """A long message is cut to its start and its end, since a request is seldom in the middle of what was pasted."""
    if len(question) > QUESTION_CHARS:
        question = f"{question[: QUESTION_CHARS // 2]} ... {question[-QUESTION_CHARS // 2 :]}"
    return "Question: " + defuse(question.encode(errors="replace").decode())


def _is_listening(url: str) -> bool:
    """The probe runs in a thread, because no timeout covers looking up a name, which can take seconds in Compose."""
    address = _address(url)
    connected = Event()

    def connect() -> None:
        with suppress(OSError, UnicodeError), socket.create_connection(address, PROBE_SECONDS):
            connected.set()

    probe = Thread(target=connect, daemon=True)
    probe.start()
    probe.join(PROBE_SECONDS)
    return connected.is_set()


def _address(url: str) -> tuple[str, int]:
    with suppress(ValueError, KeyError):
        parts = urlsplit(url)
        usual_port = {"http": 80, "https": 443}[parts.scheme]
        if parts.hostname:
            return parts.hostname, parts.port or usual_port
    raise ContextdefError(f"{url!r} is not an address such as {DEFAULT_URL}: check {URL_VARIABLE}")
