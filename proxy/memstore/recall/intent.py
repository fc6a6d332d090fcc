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
Can you recommend some films that I might enjoy?
What are some good places to visit on a trip to Spain?
I'm looking for a new hobby. What would you suggest?
Which shampoo would be best for me?
What are some fun things to do with the children?
Could you suggest an outfit for a wedding?
What are the best resources for learning a language?
I'm thinking of moving. Which neighbourhoods should I consider?
What are some good ways to stay fit?
Which car would you recommend?
Help me choose furniture for the bedroom.
What are some snacks to take on a hike?
Which video games are worth trying?
How can I manage stress better?
Who is picking up the kids?
What time does the class start?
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
Great, that worked. See you!
Make it a bit shorter.
I have a CSV file with a million rows. How can I remove the duplicates in Python?
My build fails with a linker error. How do I fix it?
I want to make a web app with a login page. Give me the code.
I need a script that renames files by their date.
How can I speed up my SQL query?
My model overfits after a few epochs. Any suggestions?
I'm trying to deploy a container to a cloud server and the connection is refused.
Write a JavaScript function that calls an API and shows the result.
Can you review my code and suggest improvements?
Which algorithm would you recommend for clustering documents?
Write a bash command that runs a job on a schedule.
Create a spreadsheet formula that sums a column by month.
Design the architecture of a scalable data platform.
You are an expert consultant. Write a detailed strategy for a company.
Act as a teacher and prepare a syllabus for a course.
Propose a marketing plan for a new product.
List the security risks of a network and their mitigations.
Write an essay on the effects of social media on society.
Compose a song in the style of a famous singer.
Write a fantasy story with a twist.
Discuss the arguments for and against nuclear power.
Two dice are rolled. What is the probability of a seven?
Calculate the return on an investment at a given interest rate.
Derive the equation of motion for a pendulum.
How does the immune system fight a virus?
What are the rules of tennis?
""".splitlines()


@lru_cache(maxsize=1)
def personal_direction(embedder: Embedder) -> Floats:
    """The vector whose cosine with a personal question is positive, found by ridge regression on the examples."""
    examples = np.array([embedder.encode(question).vector for question in _PERSONAL + _GENERAL])
    labels = np.array([1] * len(_PERSONAL) + [-1] * len(_GENERAL))
    weights = np.linalg.solve(examples @ examples.T + np.eye(len(examples)), labels)
    return unit((weights @ examples).astype(np.float32))
