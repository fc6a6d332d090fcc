"""Tells a question on the operator's own life from one that has the same answer for everybody."""

from functools import lru_cache

import numpy as np

from memcommon.embedder import Embedder, Floats, unit

_PERSONAL = """\
What should I have for lunch?
Suggest a starter for Saturday.
Recommend a podcast.
Any ideas for the weekend?
Which laptop should I get?
Where should we go for a day out?
Is it safe for me to take aspirin?
Can I eat this?
My knee hurts. What should I do?
What would my aunt like as a present?
Friends are staying over. What shall I cook?
Am I busy on Friday?
When is my next appointment?
Where did I leave the documents?
Who is my landlord?
How much do I spend on bills?
Can I afford a new kitchen?
How should I invest my savings?
What's the quickest way for me to get to the airport?
Will this run on my machine?
How do I update the drivers?
What should I plant this spring?
The boiler has stopped working.
Is it okay to leave the dog alone all day?
Should I take up tennis?
Help me plan next week.
What do I need to pack?
Would a heat pump be worth it here?
I can't sleep. Any advice?
I've been invited to a party. What do I bring?
Find me a good restaurant nearby.
Write a note to my boss asking for a day off.
""".splitlines()

_GENERAL = """\
How do I split a string in Ruby?
Write a program that sorts numbers.
Why does my code throw a null pointer exception?
What is the difference between a stack and a queue?
Explain what an operating system kernel is.
What does this error code mean?
Solve this quadratic equation.
What is 12 divided by 5?
How many centimetres are in an inch?
Convert 20 litres to gallons.
How do I compute a determinant?
What is the capital of Kenya?
Who wrote War and Peace?
When was the printing press invented?
Who was Julius Caesar?
How do volcanoes erupt?
Why does ice float?
How does a battery work?
What is the heaviest element?
How big is Jupiter?
Where do penguins live?
How is paper made?
Tell me about the Vikings.
What does the word ephemeral mean?
Translate this sentence into Italian.
Correct the grammar of this sentence.
Write a poem about rain.
Tell me something funny.
Summarise the plot of a famous play.
Hello, how are you?
Okay, thank you.
Good evening!
Goodbye for now
What are you able to help with?
Could you repeat that in other words?
""".splitlines()


@lru_cache(maxsize=1)
def personal_direction(embedder: Embedder) -> Floats:
    """Its cosine with a question is positive if that is personal. Found by ridge regression on the examples."""
    examples = np.array([embedder.encode(question).vector for question in _PERSONAL + _GENERAL])
    labels = np.array([1] * len(_PERSONAL) + [-1] * len(_GENERAL))
    weights = np.linalg.solve(examples @ examples.T + np.eye(len(examples)), labels)
    return unit((weights @ examples).astype(np.float32))
