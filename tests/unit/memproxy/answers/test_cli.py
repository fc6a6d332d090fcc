import pytest
from click.testing import CliRunner

from memproxy.answers.cli import main
from memproxy.answers.quiz import Question
from tests.support.fake_llama import CHAT, fake_llama
from tests.support.proxy import running_proxy
from tests.support.real_llama import free_port


def test_each_placement_is_scored_through_the_proxy_without_the_operators_memory(memdir):
    def answer_only_from_the_users_message(call):
        call.reply(llama.chats[-1]["messages"][-1]["content"].partition("My question")[0])

    with fake_llama() as llama, running_proxy(llama.port, memdir=memdir) as proxy:
        proxy.ask("remember: I keep llamas.")
        llama.routes[CHAT] = answer_only_from_the_users_message
        result = CliRunner().invoke(main, ["--url", proxy.url], catch_exceptions=False)
    prompts = [chat["messages"] for chat in llama.chats if chat.get("max_tokens") == 24]
    assert [len(messages) for messages in prompts] == [2] * 48 + [1] * 96
    assert "llamas" not in str(prompts)
    header, direct, *_ = (line.split() for line in result.stdout.splitlines())
    assert (header, direct[:2], direct[-1]) == (["Questions", "Asked", "system", "user", "none"], ["direct", "12"], "0")
    assert "system 1/48 wrong" in result.stderr
    assert "user 1/48 right" in result.stderr


@pytest.mark.parametrize(
    ("answer", "is_right"),
    [("You stopped ramipril, and take **Losartan**.", True), ("You take ramipril and losartan.", False), ("", False)],
)
def test_marking(answer, is_right):
    assert Question("changed", "What do I take?", "losartan", "take ramipril").is_answered_by(answer) is is_right


def test_a_server_that_is_down_is_named():
    url = f"http://127.0.0.1:{free_port()}"
    result = CliRunner().invoke(main, ["--url", url])
    assert (result.exit_code, url in result.stderr) == (1, True)
