from tests.support.fake_llama import fake_llama
from tests.support.proposer import chat, facts


def test_it_shows_chunks_tokens_and_time_and_changes_nothing(propose, write, llama, memdir):
    llama.add_prompt_routes()
    result = propose(write("a.md", chat("I live in York.")), "--dry-run", "--verbose", "--out", "a.md")
    assert (result.exit_code, result.sent, memdir.exists()) == (0, [], False)
    assert result.stdout.startswith("a.md: chunk 1/1: 15 characters, 49 tokens\n  | I live in York.\n")
    assert "counted by the server" in result.stdout
    assert " min, at 0.33 s a token read and 0.67 s a token written" in result.stdout


def test_it_needs_no_server(propose, write):
    with fake_llama() as gone:
        pass
    result = propose(write("a.md", chat(*facts(60))), "--dry-run", "--servers", f"4b={gone.url}", url=None)
    assert result.exit_code == 0
    assert "chunk 2/2" in result.stdout
    assert "estimated" in result.stdout


def test_it_knows_what_is_done_and_the_last_runs_speed(propose, write):
    propose(write("a.md", chat(*facts(1))))
    assert propose("a.md", "--dry-run").last_line == "Nothing new."
    assert "its speed in the last run" in propose("a.md", "--dry-run", "--force").stdout
    assert propose("missing.md", "--dry-run").exit_code == 1
