"""What may be wrong with the layout that was found on a page."""

from collections.abc import Sequence

from pipelines.model.page import Block

FIGURE_LOSS = 0.15  # The labels of a figure have no sure order.
TABLE_LOSS = 0.03


def layout_losses(blocks: Sequence[Block]) -> dict[str, float]:
    """Each doubt, in words for a reviewer, with the share of the page's confidence that it takes."""
    return {
        "the order of a figure's labels is a guess": FIGURE_LOSS * share_of("figure", blocks),
        "the cells of a table are inferred": TABLE_LOSS * share_of("table", blocks),
    }


def share_of(kind: str, blocks: Sequence[Block]) -> float:
    """Of the page's characters."""
    total = max(sum(len(block.text) for block in blocks), 1)
    return sum(len(block.text) for block in blocks if block.type == kind) / total
