"""This module reads a request's fields. A query, a form and a JSON object are all checked in the same way."""

import inspect
import json
import reprlib
from collections.abc import AsyncGenerator, Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from memproxy.http.errors import ProxyError
from memstore.entries import IMPORTANCES, KINDS, STATUSES, check_choice
from memstore.errors import BadInput
from memstore.exchange import Limits

MAX_FIELDS_BYTES = 2**20
# Well below what `memstore` reads: here a file shares its memory with the chats and the embedding model.
UPLOAD_LIMITS = Limits(size=25 * 2**20, entries=100_000, standing_chars=500_000)
MAX_DIGITS = 15
STATUS_FILTERS = (*STATUSES, "standing", "all")

T = TypeVar("T")
Fields = dict[str, Any]


class Upload(NamedTuple):
    name: str
    data: bytes


def bound(function: Callable[..., T], given: Mapping[str, Any]) -> Callable[[], T]:
    """Return the function, ready to call with these fields. Its parameters say which it takes and needs."""
    parameters = inspect.signature(function).parameters
    for name in given:
        if name not in parameters:
            raise BadInput(f"there is no field {reprlib.repr(name)} here: it takes {', '.join(parameters) or 'none'}")
    values = {name: _READERS[name](name, value) for name, value in given.items()}
    fields = {name: value for name, value in values.items() if value is not None}
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in fields:
            raise BadInput(f"{name} is missing")
    return partial(function, **fields)


def of_query(query: bytes) -> Fields:
    # Bytes that are not UTF-8 become lone surrogates, which the store refuses by name.
    text = query.decode(errors="surrogateescape")
    pairs = parse_qsl(text, keep_blank_values=True, errors="surrogateescape")
    fields = dict(pairs)
    if "ids" in fields:  # Each ticked box of a list sends its own.
        fields["ids"] = ",".join(value for name, value in pairs if name == "ids")
    return fields


async def of_form(request: Request) -> Fields:
    return of_query(await _body(request, MAX_FIELDS_BYTES))


async def of_json(request: Request) -> Fields:
    try:
        fields = json.loads(await _body(request, MAX_FIELDS_BYTES) or b"{}")
    except RecursionError:
        raise BadInput("the JSON nests too deep: a field is a string, a number or a list of ids") from None
    except ValueError as error:
        raise BadInput(f"the body is not valid JSON: {error}") from None
    if not isinstance(fields, dict):
        raise BadInput('the body must be a JSON object, such as {"ids": [12]}')
    return fields


async def upload_of(request: Request) -> Upload:
    """Return the file of a multipart form, or else the body itself, which the query may name."""
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return Upload(request.query_params.get("name") or "upload", await _body(request, UPLOAD_LIMITS.size))
    parser = MultiPartParser(
        request.headers, _stream(request, UPLOAD_LIMITS.size, slack=2**16), max_files=1, max_fields=1
    )
    parser.spool_max_size = 0  # never spill: a temporary file would leave the text on the disk
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise BadInput(f"the upload cannot be read: {error.message}") from None
    try:
        for file in form.values():
            if isinstance(file, UploadFile) and file.filename:
                return Upload(file.filename, await file.read())
        raise BadInput("choose a file first")
    finally:
        await form.close()


async def _body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in _stream(request, limit)])


async def _stream(request: Request, limit: int, slack: int = 0) -> AsyncGenerator[bytes, None]:
    too_large = ProxyError(413, f"that is larger than the limit of {limit >> 20} MB (`memstore` reads larger files)")
    if int(request.headers.get("content-length", 0)) > limit + slack:
        raise too_large
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit + slack:
            raise too_large
        yield chunk


def _string(name: str, value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise BadInput(f"{name} must be a string, not {reprlib.repr(value)}")
    return value


def _day(name: str, value: Any) -> str:
    """Null, like an empty box, takes the date away."""
    return _string(name, value) or ""


def _number(name: str, value: Any) -> int | None:
    if value in (None, ""):
        return None
    digits = str(value).strip() if isinstance(value, int | str) else ""
    if not (digits.isdecimal() and len(digits) <= MAX_DIGITS):
        raise BadInput(f"{name} must be a whole number, not {reprlib.repr(value)}")
    return int(digits)


def _ids(name: str, value: Any) -> list[int]:
    if isinstance(value, str):
        value = value.split(",")
    elif not isinstance(value, list):
        value = [value]
    numbers = [_number(f"each of {name}", item) for item in value]
    return [number for number in numbers if number is not None]


def _one_of(allowed: tuple[Any, ...], read: Callable[[str, Any], Any] = _string) -> Callable[[str, Any], Any]:
    def choose(name: str, value: Any) -> Any:
        choice = read(name, value)
        if choice in (None, ""):
            return None
        check_choice(name, choice, allowed)
        return choice

    return choose


_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("text", "source", "name", "q"), _string),
    **dict.fromkeys(("id", "at", "offset", "limit", "count", "decision", "older", "newer"), _number),
    **dict.fromkeys(("ids", "replace"), _ids),
    **dict.fromkeys(("expires_on", "said_on"), _day),
    "kind": _one_of(KINDS),
    "importance": _one_of(IMPORTANCES, _number),
    "status": _one_of(STATUS_FILTERS),
    "action": _one_of(("approve", "reject", "forget")),
}
