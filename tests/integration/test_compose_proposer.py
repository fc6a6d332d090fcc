"""The loop from a transcript or a recorded chat, through the proposer and review, into the next chat."""

import os
import re

import pytest

from tests.support.images import run

# One short statement, which even the tiny model copies as its quote.
TRANSCRIPT = "User: I run Fedora on my laptop.\n"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make files that belong to other users")


def test_transcripts_and_recorded_chats_become_memory_once_approved(new_stack):
    stack = new_stack("05b", MEMPROXY_RECORD="true", MEMPROXY_STAGES="none")
    too_early = stack.compose("run", "--rm", "proposer", check=False)  # it is thus the one to create the volumes
    assert too_early.returncode == 1
    assert b"no model is running" in too_early.stderr

    stack.start()
    (stack.folder / "transcripts/laptop.md").write_text(TRANSCRIPT)
    stack.chat("05b", "I run Debian on my server these days.")
    said = stack.run("proposer")
    assert "2 conversations" in said
    assert re.search(r"Wrote .* to /proposals/proposals_\d{4}", said)
    assert "docker compose run --rm memstore propose" in said.splitlines()[-1]
    assert "Nothing new" in stack.run("proposer")

    stack.run("memstore", "propose")
    proposed = next(entry for entry in stack.entries("--pending") if entry["source_id"] == "laptop.md")
    stack.chat("05b", "What do I run?")
    stack.wait_for_detail("05b", "sent as the question: What do I run")

    stack.run("memstore", "approve", proposed["id"])
    stack.chat("05b", "Which system is it?")
    stack.wait_for_detail("05b", f"sent as the question: .*{re.escape(proposed['text'])}.*Which system")


@needs_root
def test_a_transcript_needs_no_change_of_owner(new_stack):
    stack = new_stack()
    for name, owner, mode in [("roots", 0, 0o644), ("shared", 1001, 0o664), ("own", 1000, 0o600), ("shut", 501, 0o600)]:
        path = stack.folder / f"transcripts/{name}.md"
        path.write_text(f"User: I keep my {name} bees in the garden.\n")
        path.chmod(mode)
        os.chown(path, owner, owner)

    done = stack.compose("run", "--rm", "proposer", "--dry-run", check=False)
    assert b"3 conversations" in done.stdout
    assert b"shut.md" in done.stderr
    assert b"chmod -R a+rX transcripts" in done.stderr

    path.chmod(0o644)
    assert "4 conversations" in stack.run("proposer", "--dry-run")


@needs_root
def test_a_wholly_private_checkout_works_with_its_owners_number(new_stack):
    stack = new_stack("05b", HOST_UID=1001)
    (stack.folder / "transcripts/laptop.md").write_text(TRANSCRIPT)
    run("chown", "-R", "1001:1001", stack.folder)
    run("chmod", "-R", "go=", stack.folder)
    stack.start()
    assert "hotwords_rag_stage.py" in stack.log("proxy-05b")
    stack.run("proposer")
    stack.run("memstore", "propose")
    assert "Saved" in stack.chat("05b", "remember: I keep bees")
    assert stack.entries("--pending")
