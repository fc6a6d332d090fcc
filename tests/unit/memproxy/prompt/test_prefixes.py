from hypothesis import given
from hypothesis import strategies as st

from memproxy.prompt.prefixes import shared_length

TAILS = st.lists(st.integers(0, 2), max_size=5)


@given(st.integers(0, 400), TAILS, TAILS)
def test_it_counts_the_common_start(common, one, other):
    one, other = [*range(common), *one], [*range(common), *other]
    assert shared_length(one, other) == max(n for n in range(min(len(one), len(other)) + 1) if one[:n] == other[:n])
