"""The bundled stages, and stages in the old scripts' style, behind the real proxy."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from hotwords.arrays import add, newest
from memproxy.stages.options import BUNDLED
from tests.support.cache import REPO
from tests.support.fake_llama import CHAT, fake_llama
from tests.support.proxy import running_proxy
from tests.support.real_llama import free_port

OLD_STYLE_STAGE = '''\
#!/usr/bin/env python3
"""
 * @file    shout_stage.py
 * @version 1.0.0
 * @date    2026-10-27
 * @hook    before-model
 * @order   30
 * @needs   shout.py
"""
import json, os, subprocess, sys
order = json.load(sys.stdin)
line = order["results"]["hotwords_rag_stage.py"]["line"]
out = subprocess.check_output([order["sql_python"], os.path.join(order["home"], "shout.py")], input=line.encode())
print(json.dumps({"context": out.decode()}))
'''


@pytest.fixture
def folder(memdir):
    (memdir / "stages").mkdir(parents=True)
    for stage in BUNDLED.glob("*_stage.py"):
        shutil.copy(stage, memdir / "stages")
    return memdir / "stages"


def run_bundled(name, *python_flags, **order):
    command = [sys.executable, *python_flags, BUNDLED / f"{name}_stage.py"]
    return subprocess.run(command, input=json.dumps(order), text=True, capture_output=True)


def test_a_chat_passes_through_every_stage(folder, memdir):
    add(memdir / "hotwords.db", "tomato compost", "garden")
    (memdir / "shout.py").write_text("print(input().upper())")
    with fake_llama() as model, fake_llama() as small:
        model.routes[CHAT] = lambda call: call.reply("Try mulch.")
        small.routes[CHAT] = lambda call: call.reply(
            '{"subject":"plants","intent":"advice","terms":["tomato","pests"]}'
        )
        with running_proxy(model.port, "--stages", folder, memdir=memdir, env={"CONTEXTDEF_URL": small.url}) as proxy:
            proxy.ask("My tomato?")
            (folder / "shout_stage.py").write_text(OLD_STYLE_STAGE)
            proxy.ask("And my tomato?")
            assert proxy.stop() == 0
            assert "pests [+]" in proxy.log
            assert "WARNING" not in proxy.log

    heading = "[About this question, worked out automatically and possibly imperfect]"
    first, second = (chat["messages"][-1]["content"] for chat in model.chats)
    assert first == f"My tomato?\n\n{heading}\nSubject: plants\nKey terms: tomato"
    assert second.endswith("Key terms: tomato\nTOMATO | COMPOST")
    replies = newest(memdir / "hotwords.db")[1:]
    assert [array.terms for array in replies] == [{"mulch": 100}] * 2
    assert re.fullmatch(r"proxy \d{8}-\d{6}", replies[0].label)


def test_the_chat_goes_on_without_the_small_server(folder, memdir):
    down = {"CONTEXTDEF_URL": f"http://127.0.0.1:{free_port()}"}
    with (
        fake_llama() as model,
        running_proxy(model.port, "--stages", folder, memdir=memdir, env=down) as proxy,
    ):
        assert proxy.ask("My tomato?").text == "Hello."
        assert "contextdef_stage.py: SKIPPED" in proxy.console
        proxy.wait_for_log("docker compose --profile 05b up -d")
        assert proxy.stop() == 0
    assert model.chats[0]["messages"][-1]["content"] == "My tomato?"


def test_the_hotwords_stages_return_the_documented_keys():
    assert json.loads(run_bundled("hotwords_store", reply="Sure!").stdout) == {
        "stored": False,
        "why": "the text has no distinctive terms",
        "lines": [],
    }
    stored = json.loads(run_bundled("hotwords_store", reply="compost \ud83d mulch").stdout)
    assert (stored["stored"], stored["lines"][1]) == (True, "compost:100 mulch:93")
    assert json.loads(run_bundled("hotwords_rag", query="compots \ud83d").stdout) == {
        "query_terms": ["compots"],
        "related_terms": ["mulch"],
        "rag_arrays": 1,
        "fuzzy_matches": {"compots": "compost"},
        "line": "compots | mulch",
    }


@pytest.mark.parametrize("name", ["hotwords_rag", "hotwords_store"])
def test_the_hotwords_stages_need_no_other_library(name, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(REPO / "llama"))
    assert run_bundled(name, "-S", query="compost", reply="compost").returncode == 0


@pytest.mark.parametrize("name", ["hotwords_rag", "hotwords_store"])
def test_a_broken_store_gives_a_reason_and_no_traceback(name, memdir):
    memdir.mkdir()
    (memdir / "hotwords.db").write_text("my notes")
    done = run_bundled(name, query="compost", reply="compost")
    assert (done.returncode, done.stderr) == (1, f"cannot use {memdir}/hotwords.db: file is not a database\n")


def test_a_message_without_text_is_not_put_to_the_small_model(monkeypatch):
    monkeypatch.setenv("CONTEXTDEF_URL", f"http://127.0.0.1:{free_port()}")
    assert run_bundled("contextdef", query=" ").stdout == "{}\n"
