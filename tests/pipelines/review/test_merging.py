import random

import pytest

from pipelines.model.page import Block
from pipelines.review.merging import merged


def blocks(text):
    """A block for each word, placed by its first letter."""
    return [Block("paragraph", word, (0, ord(word[0]) / 200, 1, 1)) for word in text.split()]


def merge(mine, theirs, overrule=False):
    both = merged(blocks("a b c d"), blocks(mine), blocks(theirs), overrule)
    return both and " ".join(block.text for block in both)


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        ("a1 b c d", "a b2 c d", "a1 b2 c d"),
        ("a1 b1 c d", "a b1 c2 d", "a1 b1 c2 d"),
        ("a c d", "a b c d x", "a c d x"),
        ("a b1 c d", "a b2 c d", None),
        ("a c d", "a b2 c d", None),
        ("a b c d x", "a b c d y", None),
        ("b c d a", "b c a d", None),
    ],
)
def test_edits_to_different_blocks_both_stand_and_others_clash(mine, theirs, both):
    assert merge(mine, theirs) == both


def test_mine_overrules_only_where_we_differ():
    assert merge("a b1 c d", "a b2 c d2", overrule=True) == "a b1 c d2"


@pytest.mark.parametrize("seed", range(30))
def test_any_two_sets_of_blocks_that_are_apart_merge(seed):
    owners = random.Random(seed).choices(["", "1", "2"], k=4)
    mine, theirs, both = (
        " ".join(word + (owner if owner in kept else "") for word, owner in zip("abcd", owners, strict=True))
        for kept in ("1", "2", "12")
    )
    assert merge(mine, theirs) == both
