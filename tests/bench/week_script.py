"""What the operator does in a week. The shape is fixed; a seed chooses the words, the lengths and the pauses."""

import json
import math
from pathlib import Path

SETS = Path(__file__).with_name("recall_sets")
LIFE = json.loads((SETS / "life-held-out.json").read_text())
FORGOTTEN = "I am allergic to quinine."
TASTES = json.loads((SETS / "tastes.json").read_text())
FACTS = list(dict.fromkeys([FORGOTTEN, *(fact["text"] for fact in LIFE["facts"] + TASTES["facts"])]))[:200]
NEW_FACT = "I have started swimming on Tuesday evenings."
PROPOSER_CHAT = "".join(f"User: {fact} What do you make of that?\nAssistant: Noted.\n" for fact in FACTS[:60])

TYPED_WORDS_A_SECOND = 40 / 60
PERSONAL_SHARE = 0.3
MAX_WORDS = 80  # longer prompts are pasted, and their own length is then all of the wait
HOUR = 3600

# Each is an event, or a chat's letter and a number of turns in it.
DAYS = [
    ["boot 4b", "idle", "A5", "regenerate A", "B3", "A2", "idle", "C4"],
    ["idle", "A3", "remember A", "A2", "D4", "regenerate D", "B2"],
    ["boot 4b", "C3", "A2", "idle", "E4", "D2"],
    ["boot 05b", "F4", "regenerate F", "G2", "F2"],
    ["boot 4b", "proposer", "B3", "E3", "idle", "D2"],
    ["idle", "C2", "forget", "break", "C2", "idle", "A2", "H3"],
    ["boot 4b", "H2", "A2", "regenerate A", "E2", "C1"],
]


def script(chance, prompts=None):
    """Return the events, each a method of the player and its arguments."""
    impersonal = prompts or [
        *json.loads((SETS / "impersonal-tasks.json").read_text()),
        *json.loads((SETS / "impersonal-casual.json").read_text())[:20],
    ]
    impersonal = [prompt for prompt in impersonal if len(prompt.split()) <= MAX_WORDS]
    personal = [change["question"] for change in LIFE["changes"]]
    for questions in (impersonal, personal):
        chance.shuffle(questions)

    events, begun, last_chat, cause = [], set(), None, ""
    for word in (word for day in DAYS for word in day):
        name, _, argument = word.partition(" ")
        if name == "boot":
            events.append(("boot", argument))
            if argument not in begun:
                # The first message of the README, from which the proxy also learns the page's tools.
                events += [("remember", None, "My middle name is Carmen."), ("pause", HOUR)]
                begun.add(argument)
            cause, last_chat = "first chat after a restart", None
        elif name in ("idle", "break"):
            events.append(("pause", 4 * HOUR if name == "idle" else HOUR / 2))
        elif name == "regenerate":
            events += [("pause", 20), ("regenerate", argument, _reply_tokens(chance))]
        elif name == "remember":
            events += [("pause", _thinking_seconds(chance)), ("remember", argument, NEW_FACT)]
            cause = "after a remember"
        elif name == "forget":
            events += [("pause", _thinking_seconds(chance)), ("forget", FORGOTTEN)]
            cause = "after a forget"
        elif name == "proposer":
            events.append(("start_proposer",))
            cause = "during a proposer run"
        else:
            chat = word[0]
            for _ in range(int(word[1:])):
                question = (personal if chance.random() < PERSONAL_SHARE else impersonal).pop()
                if cause != "during a proposer run":
                    events.append(("pause", _thinking_seconds(chance)))
                label = cause or _label(chat, last_chat, begun)
                events.append(("ask", chat, question.strip(), _reply_tokens(chance), label))
                begun.add(chat)
                cause, last_chat = "", chat
    return events


def _label(chat, last_chat, begun):
    if chat == last_chat:
        return "in the same chat"
    return "back in an older chat" if chat in begun else "a new chat"


def _thinking_seconds(chance):
    """From the end of a reply to the first key: a minute as a rule, and one time in six under 22 seconds."""
    return chance.lognormvariate(math.log(60), 1)


def _reply_tokens(chance):
    return min(round(chance.lognormvariate(math.log(160), 0.5)), 450)
