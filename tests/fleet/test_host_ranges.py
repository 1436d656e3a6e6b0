import random

import pytest

from rigproof.core.errors import InputError
from rigproof.fleet.host_ranges import expanded, folded, natural_order


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("gpu[08-10,15]", "gpu08 gpu09 gpu10 gpu15"),
        ("gpu[9-10]", "gpu9 gpu10"),
        ("r[1-2]n[1-2].lab", "r1n1.lab r1n2.lab r2n1.lab r2n2.lab"),
        (" a, b\n c[1, 3],,a ", "a b c1 c3"),
        ("me@10.0.0.[1-2]:22", "me@10.0.0.1:22 me@10.0.0.2:22"),
        ("me@[fe80::1]:22", "me@[fe80::1]:22"),
        ("", ""),
    ],
)
def test_a_list_is_expanded(text, names):
    assert expanded(text) == names.split()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gpu[1-3", "without its pair"),
        ("gpu1]", "without its pair"),
        ("gpu[[1]]", "without its pair"),
        ("gpu[]", "not a range"),
        ("gpu[a-c]", "not a range"),
        ("gpu[1-2-3]", "not a range"),
        ("gpu[5-1]", "counts down"),
        ("gpu[0-999999999999999999]", "more than 10,000"),
        ("a[1-999]b[1-999]c[1-999]", "more than 10,000"),
        ("a[1-6000] b[1-6000]", "more than 10,000"),
        ("a" * 500, "too long"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        expanded(text)


@pytest.mark.parametrize(
    "text",
    ["gpu[01-10,15]", "gpu07", "a,b", "gpu[9-11]", "n[1-3].dc2.org", "r1n[1-3],r2n[1-3]", ""],
)
def test_names_are_folded(text):
    assert folded(reversed(expanded(text))) == text


def test_whatever_is_folded_expands_to_the_same_names():
    chance = random.Random(1)
    shapes = ["gpu{}", "gpu{:02}", "gpu{:03}", "r{0}n{0}", "10.0.1.{}", "[::{}]", "GPU{}", "x"]
    for _ in range(200):
        names = {chance.choice(shapes).format(chance.randrange(120)) for _ in range(60)}
        assert sorted(expanded(folded(names))) == sorted(names)


def test_numbers_in_names_are_ordered_as_numbers():
    assert sorted(["gpu10", "Gpu2", "9", "a"], key=natural_order) == ["9", "a", "Gpu2", "gpu10"]
