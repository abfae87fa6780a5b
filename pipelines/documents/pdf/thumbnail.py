"""Telling print from photographs and ornament, on a thumbnail too small to read."""

import numpy as np
from numpy.typing import NDArray

TILE_HEIGHT, TILE_WIDTH = 8, 16  # About a short word.
SHADES = 16
STROKE_CONTRAST = 18
LEAST_STROKES = 0.07  # Of a tile's pixels.
FLAT_CONTRAST = 6
LEAST_GROUND = 0.3  # Of the pixels in and round a tile.


def measure_print(grey: NDArray[np.uint8], known: NDArray[np.bool_]) -> tuple[float, float]:
    """The share of the commonest shade, and the share of tiles with upright strokes on a plain ground."""
    rows, columns = grey.shape[0] // TILE_HEIGHT, (grey.shape[1] - 2) // TILE_WIDTH
    if rows < 1 or columns < 1:
        return 1.0, 0.0
    paper = np.bincount(grey.ravel() // (256 // SHADES)).max() / grey.size

    def by_tile(mask: NDArray[np.bool_]) -> NDArray[np.float64]:
        tiles = mask[: rows * TILE_HEIGHT, : columns * TILE_WIDTH].reshape(rows, TILE_HEIGHT, columns, TILE_WIDTH)
        return np.asarray(tiles.mean(axis=(1, 3)))

    steps = np.diff(grey.astype(np.int16), axis=1)
    rise, fall = steps[:, :-1], steps[:, 1:]
    strokes = (rise * fall.astype(np.int32) < 0) & (np.minimum(abs(rise), abs(fall)) >= STROKE_CONTRAST)
    flat = np.pad(by_tile(abs(rise) <= FLAT_CONTRAST), ((1, 1), (0, 0)), mode="edge")
    ground = (flat[:-2] + flat[1:-1] + flat[2:]) / 3
    printed = (by_tile(strokes & ~known[:, 1:-1]) >= LEAST_STROKES) & (ground >= LEAST_GROUND)
    return float(paper), float(printed.mean())
