"""The wait for the first word, in llama-server's own count of the prompt tokens that it read.

The servers are set as in compose.yaml. Give other SERVER_FLAGS after `--`.
"""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click

from memproxy.dialects.completions import CompletionReply
from tests.bench.chat_script import APPROVED_LATER, TOOLS, questions
from tests.bench.placements import PLACEMENTS
from tests.support.proxy import CHAT, assistant, client_for, user
from tests.support.real_llama import PLAIN_TEMPLATE, THINK_TEMPLATE, real_llama

SLOW_TOKENS_A_SECOND = 3
AS_IN_COMPOSE = ("-c", 8192, "-b", 32, "-ub", 64, "-fa", "off", "--cache-ram", 1296)
TEMPLATES = {"think-block": THINK_TEMPLATE, "plain": PLAIN_TEMPLATE}

HEADER = (
    "| Placement | Tokens, mean (worst) | First turn, after the approval | Most beyond the question "
    "| Measured s | s at 3 tokens/s |\n|---|---|---|---|---|---|"
)


class Scenario(NamedTuple):
    turns: int
    reply_tokens: int
    tools: bool


SCENARIOS = {"12": Scenario(12, 120, False), "4-tools": Scenario(4, 60, True), "40-tools": Scenario(40, 20, True)}


class Wait(NamedTuple):
    tokens: int
    question_tokens: int
    seconds: float


def timed_reply(client, body):
    """The reply, and the seconds to its first word."""
    reply, first_word, began = CompletionReply(streamed=True), None, time.perf_counter()
    with client.stream("POST", CHAT, json=body | {"stream": True}) as response:
        for chunk in response.raise_for_status().iter_raw():
            if reply.feed(chunk) and first_word is None:
                first_word = time.perf_counter() - began
    return reply, first_word


def run_chat(placement, template, scenario, seed, server_flags):
    asked, tools = questions(scenario.turns, seed), TOOLS if scenario.tools else None
    fields = {"max_tokens": scenario.reply_tokens, "ignore_eos": True, "seed": seed, "temperature": 0.3}
    if tools:
        fields |= {"tools": tools, "tool_choice": "none"}  # a call would leave the turn unfinished
    history, waits = [], []
    with (
        real_llama(*AS_IN_COMPOSE, *server_flags, template=template) as server,
        client_for(server.url) as direct,
        placement(server, asked, tools) as sender,
    ):
        sizes = [len(direct.post("/tokenize", json={"content": question}).json()["tokens"]) for question in asked]
        for turn, question in enumerate(asked):
            if turn == scenario.turns // 2:
                sender.approve(APPROVED_LATER)
            body = fields | {"messages": sender.messages(history, question)}
            with sender.then_pause():
                reply, seconds = timed_reply(sender.client, body)
            waits.append(Wait(reply.timings.prompt_n, sizes[turn], seconds))
            history += [user(question), assistant(reply.text)]
    return waits


def cells(waits):
    tokens = [wait.tokens for wait in waits]
    return (
        f"{mean(tokens):.0f} ({max(tokens)})",
        f"{tokens[0]}, {tokens[len(tokens) // 2]}",
        max(wait.tokens - wait.question_tokens for wait in waits),
        f"{mean(wait.seconds for wait in waits):.2f}",
        f"{mean(tokens) / SLOW_TOKENS_A_SECOND:.0f}",
    )


@click.command(help=__doc__)
@click.option("--scenario", "scenarios", type=click.Choice(list(SCENARIOS)), multiple=True, default=list(SCENARIOS))
@click.option("--only", default="", help="Only the placements whose name holds this.")
@click.option("--seed", default=1, help="Chooses the questions and the replies.")
@click.option("--save", type=click.Path(path_type=Path), help="Write each turn's figures here, for the chart.")
@click.argument("server_flags", nargs=-1)
def main(scenarios, only, seed, save, server_flags):
    names = [name for name in PLACEMENTS if only in name]
    runs = [(scenario, template, name) for scenario in scenarios for template in TEMPLATES for name in names]

    def run(scenario, template, name):
        return run_chat(PLACEMENTS[name], TEMPLATES[template], SCENARIOS[scenario], seed, server_flags)

    figures = {}
    with ThreadPoolExecutor(2) as pool:  # each server has one thread
        for (scenario, template, name), waits in zip(runs, pool.map(run, *zip(*runs, strict=True)), strict=True):
            if name == names[0]:
                print(f"\n### {SCENARIOS[scenario]}, {template} template\n")
                print(HEADER)
            print("|", " | ".join(map(str, (name, *cells(waits)))), "|", flush=True)
            figures.setdefault(scenario, {}).setdefault(template, {})[name] = [wait.tokens for wait in waits]
    if save:
        save.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
