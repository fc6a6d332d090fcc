import re

import pytest

from memproposer.warnings import unsupported

CHUNK = "i moved to york in 2019 with two cats. My NAS has 16GB and cost 1,500 pounds; it runs Debian 12.5."


@pytest.mark.parametrize(
    ("text", "doubted"),
    [
        ("I live in York.", []),
        ("Lives in York with 2 cats.", []),
        ("The user's NAS has 16 GB, cost 1500 and runs Debian 12.5.", []),
        ("I'm in York. My cats are one reason.", []),
        ("I live in Leeds, as Leeds is nice.", ["Leeds"]),
        ("Andrew lives in York.", ["Andrew"]),
        ("I have an iPhone.", ["iPhone"]),
        ("I moved in 2018 with three cats.", ["three", "2018"]),
        ("My NAS has 6 GB and runs Debian 12.4.", ["6", "12.4"]),
    ],
)
def test_names_and_numbers_that_the_chunk_lacks(text, doubted):
    assert re.findall(r'"(.*?)"', " ".join(unsupported(text, CHUNK))) == doubted
