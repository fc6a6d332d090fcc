import http.client
import json
from contextlib import closing, suppress

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memproxy.page.fields import MAX_FIELDS_BYTES, UPLOAD_LIMITS, bound, of_query
from memproxy.page.markup import link
from memstore.errors import BadInput


def action(id, ids=(), importance=None, kind=None, text=None, expires_on=None):
    return {name: value for name, value in locals().items() if value not in (None, ())}


def test_a_form_and_json_give_the_same_fields():
    typed = {"id": 7, "ids": [1, 2], "importance": 3, "kind": None, "text": "Zoë & co"}
    posted = of_query(b"id=7&ids=1,%202&importance=3&kind=&text=Zo%C3%AB+%26+co")
    expected = {"id": 7, "ids": [1, 2], "importance": 3, "text": "Zoë & co"}
    assert bound(action, typed)() == bound(action, posted)() == expected


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({}, "id is missing"),
        ({"id": 1, "importnace": 3}, "no field 'importnace' here: it takes id, ids, importance"),
        ({"id": True}, "id must be a whole number"),
        ({"id": -1}, "id must be a whole number"),
        ({"id": 2**64}, "id must be a whole number"),
        ({"id": 1, "ids": [[1]]}, "each of ids must be a whole number"),
        ({"id": 1, "importance": 0}, "importance must be one of 1, 2, 3"),
        ({"id": 1, "kind": "rumour"}, "kind must be one of fact, correction"),
        ({"id": 1, "text": ["a"]}, "text must be a string"),
    ],
)
def test_a_wrong_field_is_named(fields, complaint):
    with pytest.raises(BadInput, match=complaint):
        bound(action, fields)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
values = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=4)


@given(st.dictionaries(st.sampled_from(["ids", "importance", "kind", "text", "expires_on"]), values))
def test_any_json_is_refused_or_gives_the_declared_types(given_fields):
    with suppress(BadInput):
        fields = bound(action, {"id": 1} | given_fields)()
        assert all(type(number) is int for number in [fields.get("importance", 1), *fields.get("ids", [])])
        assert all(type(fields.get(name, "")) is str for name in ("kind", "text", "expires_on"))


@given(st.text())
def test_a_name_comes_back_from_a_link_with_every_character(name):
    assert of_query(link(source=name).partition("?")[2].encode()) == {"source": name}


@pytest.mark.parametrize(
    ("path", "body", "complaint"),
    [
        ("api/add", b"text=tea", "not valid JSON"),
        ("api/add", b'{"text": "\xff"}', "not valid JSON"),
        ("api/add", b'["tea"]', "must be a JSON object"),
        ("api/add", b"[" * 500_000, "nests too deep"),
        ("api/add", b'{"text": ' + b"[" * 500 + b"]" * 500 + b"}", "text must be a string"),
        ("api/add", rb'{"text": "tea \ud83d"}', "half of a surrogate pair"),
        ("api/add", rb'{"\ud83d": 1}', "there is no field"),
        ("api/add", json.dumps({"text": "x" * 2001}).encode(), "the limit is 2,000"),
        ("api/import", rb'[{"text": "tea \ud83d"}]', "half of a surrogate pair"),
        ("api/propose", b"[" * 500_000, "nests deeper"),
        ("add", b"text=caf%E9", "not valid Unicode"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_odd_body_gets_its_cause_and_stores_nothing(proxy, path, body, complaint):
    response = proxy.client.post(f"/memory/{path}", content=body)
    assert response.status_code == 400
    assert complaint in response.text
    assert proxy.store.count() == 0


@pytest.mark.parametrize("body", [b"noise", b"--x--\r\n"])
def test_a_form_without_its_file_is_refused(proxy, body):
    headers = {"content-type": "multipart/form-data; boundary=x"}
    assert proxy.client.post("/memory/import", content=body, headers=headers).status_code == 400


@pytest.mark.parametrize(
    ("path", "kind", "limit"),
    [
        ("api/add", "application/json", MAX_FIELDS_BYTES),
        ("api/import", "text/plain", UPLOAD_LIMITS.size),
        ("propose", "multipart/form-data; boundary=x", UPLOAD_LIMITS.size),
    ],
)
def test_too_large_a_body_is_refused_before_any_of_it_is_sent(proxy, path, kind, limit):
    with closing(http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=10)) as connection:
        connection.request("POST", f"/memory/{path}", headers={"content-type": kind, "content-length": 2 * limit})
        response = connection.getresponse()
        assert response.status == 413
        assert f"limit of {limit >> 20} MB" in response.read().decode()


def test_a_body_of_unannounced_size_is_cut_off_at_the_limit(proxy):
    chunks = (b" " * 2**16 for _ in range(MAX_FIELDS_BYTES // 2**16 + 1))
    assert proxy.client.post("/memory/api/add", content=chunks).status_code == 413


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux counts the bytes written")
def test_an_upload_is_never_spilled_to_disk_and_one_that_breaks_off_loads_nothing(proxy, api):
    part = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n' + b"A fact\n" * 3_000_000
    headers = {"content-type": "multipart/form-data; boundary=x", "content-length": len(part) + 100}
    process = psutil.Process(proxy.process.pid)
    before = process.io_counters().write_chars
    with closing(http.client.HTTPConnection("127.0.0.1", proxy.port, timeout=10)) as connection:
        connection.request("POST", "/memory/import", part, headers)  # far more than a socket holds unread
        written = process.io_counters().write_chars - before
    assert written < 2**20
    assert api("entries")["entries"] == []
