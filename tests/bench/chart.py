"""Draws docs/images/first-word.svg from the figures that `tests.bench.first_word --save` wrote."""

import json

import click
from matplotlib import rc_context
from matplotlib.figure import Figure

from tests.bench.first_word import SLOW_TOKENS_A_SECOND
from tests.bench.placements import BARE, MANUAL, OURS
from tests.support.cache import REPO

LINES = {
    MANUAL: ("Facts in the system message", "#d97706", "solid"),
    BARE: ("No memory, no proxy", "#6b7280", "dashed"),
    OURS: ("qwen-memstore", "#2563eb", "solid"),
}


@click.command(help=__doc__)
@click.argument("saved", type=click.File())
def main(saved):
    tokens = json.load(saved)["12"]["think-block"]
    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, (label, colour, dash) in LINES.items():
        seconds = [count / SLOW_TOKENS_A_SECOND for count in tokens[name]]
        axes.plot(range(1, len(seconds) + 1), seconds, marker="o", markersize=4, color=colour, label=label, ls=dash)
    worst = max(tokens[MANUAL])
    peak = (tokens[MANUAL].index(worst) + 1, worst / SLOW_TOKENS_A_SECOND)
    axes.annotate("one fact approved", peak, xytext=(8, -4), textcoords="offset points")
    axes.set(xlabel="Turn", ylabel="Seconds, at 3 tokens a second", ylim=0, xticks=range(1, len(seconds) + 1))
    axes.set_title("The wait for the first word", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper left")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fixed"}):
        figure.savefig(REPO / "docs/images/first-word.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
