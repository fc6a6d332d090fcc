import pytest
from click.testing import CliRunner

from memproxy.stages.cli import main


@pytest.fixture
def qwen_stage(folder):
    return lambda *arguments: CliRunner().invoke(main, ["--stages", str(folder), *arguments], catch_exceptions=False)


def test_shows_the_work_order_the_time_and_the_output(qwen_stage, write_stage):
    write_stage("a.py", "say(context=order['query'].upper(), saw=order['results']['b.py'])")
    output = qwen_stage("a", "two", "words", "--results", '{"b.py": 7}', "--profile", "05b").output
    for expected in ('"query": "two words"', '"profile": "05b"', "a.py: done in ", '"saw": 7', "question\n  TWO WORDS"):
        assert expected in output


def test_a_failure_shows_the_traceback_and_exits_with_1(qwen_stage, write_stage):
    write_stage("a.py", "1 / 0")
    result = qwen_stage("a.py", "hi")
    assert result.exit_code == 1
    assert "Traceback" in result.output
    assert "SKIPPED" in result.output


def test_a_stage_may_be_anywhere_and_switched_off(qwen_stage, tmp_path):
    (tmp_path / "draft.sh").write_text("# @hook before-model\necho '{\"n\": 1}'")
    (tmp_path / "stages.control").write_text("draft.sh enabled=no")
    assert '"n": 1' in qwen_stage(str(tmp_path / "draft.sh"), "hi").output


def test_output_cannot_drive_the_terminal(qwen_stage, write_stage):
    write_stage("a.py", "say(context='\\x1b[2J', odd='\\ud83d')")
    assert "<U+001B>[2J" in qwen_stage("a.py", "hi").output


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["gone.py", "hi"], "(after.sh, before.sh)"),
        (["word.sh", "hi"], "not runnable yet"),
        (["before.sh"], "give a question"),
        (["after.sh", "hi"], "give --reply"),
        (["before.sh", "hi", "--reply", "x"], "omit --reply"),
        (["before.sh", "hi", "--results", "[]"], "give a JSON object"),
    ],
)
def test_mistakes_get_advice(qwen_stage, write_stage, arguments, advice):
    for name, hook in {"before.sh": "before-model", "after.sh": "after-reply", "word.sh": "each-word"}.items():
        write_stage(name, hook=hook)
    result = qwen_stage(*arguments)
    assert result.exit_code
    assert advice in result.stderr
