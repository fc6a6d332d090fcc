"""This module renders templates. Whatever one prints is escaped, and has its invisible characters spelled out."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from markupsafe import Markup, escape

from memproxy.page.fields import UPLOAD_LIMITS
from memstore.dates import in_words, suggested_expiry
from memstore.entries import Entry, runs, spelled_out, today, visible
from memstore.recall.safety import concerns_safety
from memstore.wording import around_quote, count_of

if TYPE_CHECKING:
    from jinja2 import Environment

ROOT = "/memory"

_UNSEEN = Markup('<span class="unseen">{}</span>')


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html").render(context)


def compile_templates() -> None:
    for name in _environment().list_templates():
        _environment().get_template(name)


def link(path: str = "", /, **fields: Any) -> str:
    given = {name: value for name, value in fields.items() if value is not None}
    query = urlencode(given, errors="surrogateescape")
    return f"{ROOT}{path}?{query}".removesuffix("?")


def shown(text: str) -> Markup:
    """Return the text with each run of invisible characters spelled out and marked. A line break stays one."""
    if visible(text) == text:
        return escape(text)
    return Markup("\n").join(
        Markup().join(_UNSEEN.format(spelled_out(run)) if is_hidden else run for is_hidden, run in runs(line))
        for line in text.replace("\r\n", "\n").split("\n")
    )


def quote_in_sentence(entry: Entry) -> Markup:
    """Return the quote highlighted in its sentence, or ahead of a sentence that does not hold it."""
    before, quote, after = map(shown, around_quote(entry))
    if not quote:
        return after
    return Markup("{}<mark>{}</mark>{}").format(before, quote, after)


def offered_expiry(entry: Entry) -> str | None:
    """Return the last day of the plan that the entry states, unless the entry has an expiry date."""
    if entry.expires_on:
        return None
    return suggested_expiry(entry.text, entry.said_on)


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes:
        return f"{minutes} min {rest} s"
    return f"{rest} s"


def rough_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min"


def rate(tokens_a_second: float) -> str:
    if tokens_a_second < 100:
        return f"{tokens_a_second:.1f}"
    return f"{tokens_a_second:,.0f}"


def ago(moment: str) -> str:
    """The time is relative, because the proxy's time zone need not be the reader's."""
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    for size, unit in ((86_400, "day"), (3_600, "hour"), (60, "minute")):
        if seconds >= size:
            return f"{count_of(int(seconds // size), unit, unit + 's')} ago"
    return "just now"


def _made_visible(value: Any) -> Any:
    if isinstance(value, str) and not isinstance(value, Markup):
        return visible(value)
    return value


@cache
def _environment() -> "Environment":
    # Imported late, so that the proxy's start does not wait for it.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=_made_visible,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "ago": ago,
        "count_of": count_of,
        "duration": duration,
        "in_words": in_words,
        "number": "{:,}".format,
        "offered_expiry": offered_expiry,
        "quote_in_sentence": quote_in_sentence,
        "rate": rate,
        "rough_duration": rough_duration,
        "shown": shown,
    }
    environment.tests |= {"about_safety": concerns_safety, "partly_invisible": lambda text: visible(text) != text}
    environment.globals |= {"link": link, "today": today, "MAX_UPLOAD_BYTES": UPLOAD_LIMITS.size}
    return environment
