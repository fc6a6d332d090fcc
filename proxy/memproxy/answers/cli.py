"""The `qwen-answers` command."""

from collections import Counter
from typing import get_args

import click

from memcommon import VERSION
from memcommon.client import Client, ModelError
from memcommon.options import prefixed_option
from memcommon.profiles import DEFAULT_PROFILE, PROFILES, Place
from memproxy.answers.quiz import Memory, Quiz, prepare_quiz
from memstore.entries import visible
from memstore.recall.options import model_option

MEMORIES: tuple[Memory, ...] = (*get_args(Place), "none")
MAX_TOKENS = 24
_CLEAR_LEAD = 3  # right answers; a smaller difference may be chance


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@prefixed_option(
    "MEMPROXY",
    "--profile",
    type=click.Choice(list(PROFILES)),
    default=DEFAULT_PROFILE,
    help="The model, which gives the default address.",
)
@click.option("--url", metavar="URL", show_default="the profile's proxy", help="The proxy, or llama-server itself.")
@click.option("--only", type=click.Choice(MEMORIES), multiple=True, help="Try only this place for the memory.")
@model_option
@click.version_option(VERSION, prog_name="qwen-answers")
def main(profile: str, url: str | None, only: tuple[Memory, ...], embedding_model: str) -> None:
    """Score the running model's answers on an invented life: with each placement of the memory, and with none.

    Your own memory is not used. Each answer is shown on stderr as it comes, and the scores at the end.
    """
    settings = PROFILES[profile]
    url = url or f"http://127.0.0.1:{settings.proxy_port}"
    try:
        with Client(url, timeout=settings.call_timeout, background="answers") as client:
            client.check_ready()
            quiz = prepare_quiz(embedding_model)
            # One placement at a time, so that the model reads its standing entries only once.
            scores = {memory: _ask_all(client, quiz, memory) for memory in dict.fromkeys(only or MEMORIES)}
    except ModelError as error:
        raise click.ClickException(str(error)) from error
    _print_table(scores, Counter(question.kind for question in quiz.recalled))
    if "system" in scores and "user" in scores:
        click.echo(f"\n{_verdict(scores['system'].total(), scores['user'].total())}")


def _ask_all(client: Client, quiz: Quiz, memory: Memory) -> Counter[str]:
    """The number of right answers of each kind."""
    right: Counter[str] = Counter()
    for number, question in enumerate(quiz.recalled, 1):
        answer = client.ask(*quiz.prompt(question, memory), grammar=None, max_tokens=MAX_TOKENS).text
        is_right = question.is_answered_by(answer)
        right[question.kind] += is_right
        mark = click.style("right", fg="green") if is_right else click.style("wrong", fg="red")
        shown = visible(" ".join(answer.split()))
        click.echo(f"{memory} {number}/{len(quiz.recalled)} {mark}  {question.text}  {shown}", err=True)
    return right


def _print_table(scores: dict[Memory, Counter[str]], asked: Counter[str]) -> None:
    rows = [["Questions", "Asked", *scores]]
    rows += [[kind, str(count), *(str(right[kind]) for right in scores.values())] for kind, count in asked.items()]
    rows.append(["all", str(asked.total()), *(str(right.total()) for right in scores.values())])
    for label, *cells in rows:
        click.echo(label.ljust(12) + "".join(cell.rjust(8) for cell in cells))


def _verdict(with_system: int, with_user: int) -> str:
    if with_user - with_system >= _CLEAR_LEAD:
        return "This model answers better with MEMPROXY_PLACE=user."
    if with_system - with_user >= _CLEAR_LEAD:
        return "This model answers better with MEMPROXY_PLACE=system."
    return "The two placements are about level. MEMPROXY_PLACE=system gives the model less to read again."
