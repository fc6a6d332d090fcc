"""Seeded chats and facts for the benchmarks, so that a run can use some that nothing was tuned to."""

import random

STANDING = [
    "My name is Andrew.",
    "I live in York, in the north of England.",
    "My home server runs Debian and has no graphics card.",
    "I prefer short answers, with metric units.",
    "I am allergic to peanuts.",
    "I work as a maintenance planner for a railway.",
    "I write my scripts in Python and plain shell.",
    "I have a nine-year-old terrier.",
    "I cycle to work unless there is ice.",
    "I do not eat meat on weekdays.",
    "My sister lives in Lisbon and visits each summer.",
    "I am learning Portuguese, and can read a little.",
]
APPROVED_LATER = "I have started swimming on Tuesday evenings."
TOPICS = """sourdough, backups, tomatoes, chess, brakes, mortgages, birdwatching, soldering, composting, guitar, tents,
    firewalls, pensions, jogging, espresso, plastering, telescopes, knitting, beekeeping, spreadsheets, kayaking,
    radiators, calligraphy, pottery, printers, yoga, roses, insurance, darts, passports, woodturning, curry, batteries,
    photography, fencing, aquariums, crosswords, gutters, sailing, origami""".replace(",", "").split()
_QUESTIONS = [
    "What should I know about {}?",
    "Give me three tips on {}.",
    "What is the most common mistake with {}, and how do I avoid it?",
    "How much time does {} take?",
    "Explain {} as if I had never heard of it.",
    "Is there a cheap way to get better at {}?",
]
_ABOUT_A_TOPIC = ["I took up {} last spring.", "I spend little money on {}.", "A neighbour helps me with {}."]


def questions(count, seed):
    chance = random.Random(seed)
    return [chance.choice(_QUESTIONS).format(topic) for topic in chance.sample(TOPICS, count)]


def facts_about(question):
    """Three facts that recall should find for a question."""
    topic = next(topic for topic in TOPICS if topic in question)
    return [fact.format(topic) for fact in _ABOUT_A_TOPIC]


def _tool(name, description):
    return {"type": "function", "function": {"name": name, "description": description}}


TOOLS = [_tool("get_datetime", "Returns the current date and time"), _tool("get_info", "Get runtime info (OS name)")]
