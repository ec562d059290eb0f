"""Foreground against background. Costs are in nats.

Colour alone cannot tell a llama from the stones behind it, and a single-site chain cannot move a
whole region. So a pixel's cost also counts its geodesic distance to each label's scribbles (after
Bai and Sapiro, 2007), and the edges are cheap to cut where the picture has contrast (after Boykov
and Jolly, 2001).
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from coopmc.golden.formats import Floats, ceil_div
from coopmc.golden.workloads.grid.model import ACROSS, DOWN, Costs, Labels

Picture = NDArray[np.uint8]
Mask = NDArray[np.bool_]

BACKGROUND, FOREGROUND = 0, 1

_LEVELS = 32  # of each primary, in a colour histogram
_COLOUR_CAP = 2.0
_SKETCH_PIXELS = 60_000  # regions are found at this size, so that resolution does not matter
_REFITS = 2
_LEAST_SALIENCE = 1.0  # nats
_PLAIN_STEP = 0.001  # the length of a step between like colours
_DISTANCE_WEIGHT = 10.0
_SPECK = 4  # pixels


def contrast_edges(picture: Picture) -> Costs:
    """From 1 between equal colours to 0.1 across a sharp edge."""
    colours = picture.astype(np.float32)
    squares = np.zeros((2, *picture.shape[:2]), np.float32)
    squares[ACROSS, :, :-1] = (np.diff(colours, axis=1) ** 2).sum(axis=2)
    squares[DOWN, :-1] = (np.diff(colours, axis=0) ** 2).sum(axis=2)
    return 0.1 + 0.9 * np.exp(-squares / max(2 * float(squares.mean()), 1))


def region_costs(picture: Picture, scribbles: tuple[Mask, Mask] | None) -> Costs:
    """Rows × columns × 2. A scribbled pixel is forbidden the other label."""
    bins = np.ravel_multi_index(
        tuple(np.moveaxis(picture // (256 // _LEVELS), 2, 0)), [_LEVELS] * 3
    )
    stride = math.ceil(math.sqrt(bins.size / _SKETCH_PIXELS))
    sketch = bins[::stride, ::stride]
    if scribbles is None:
        marks = _guessed_marks(sketch)
        odds = _colour_odds(sketch[marks[BACKGROUND]], sketch[marks[FOREGROUND]])
    else:
        marks = [_shrunk(mask, stride) for mask in scribbles]
        odds = _colour_odds(bins[scribbles[BACKGROUND]], bins[scribbles[FOREGROUND]])
    for _ in range(_REFITS):  # scribbles show few of a region's colours
        nearness = _DISTANCE_WEIGHT * _nearness(odds[sketch], marks)
        inside = odds[sketch] + nearness > 0
        odds = _colour_odds(sketch[~inside], sketch[inside])

    enlarged = ndimage.affine_transform(
        nearness, np.eye(2) / stride, output_shape=bins.shape, order=1, mode="nearest"
    )
    lead = (odds[bins] + enlarged).astype(np.float32)
    costs = np.stack([np.logaddexp(0, lead), np.logaddexp(0, -lead)], axis=2)
    if scribbles is not None:
        costs[scribbles[FOREGROUND]] = np.inf, 0
        costs[scribbles[BACKGROUND]] = 0, np.inf
    return costs


def broad_regions(costs: Costs) -> Labels:
    """Where the chain starts: without specks, which it would keep if their outlines are sharp."""
    lead = costs[..., BACKGROUND] - costs[..., FOREGROUND]
    blurred = ndimage.gaussian_filter(lead.clip(-_COLOUR_CAP, _COLOUR_CAP), _SPECK)
    return (np.where(np.isinf(lead), lead, blurred) > 0).astype(np.int32)


def _shrunk(mask: Mask, stride: int) -> Mask:
    small = np.zeros([ceil_div(side, stride) for side in mask.shape], bool)
    small[tuple(place // stride for place in np.nonzero(mask))] = True
    return small


def _colour_odds(background: NDArray[np.intp], foreground: NDArray[np.intp]) -> Floats:
    """For each colour bin, the log of how much likelier it is in the foreground."""

    def log_density(bins: NDArray[np.intp]) -> Floats:
        shares = np.bincount(bins, minlength=_LEVELS**3) / max(len(bins), 1)
        smooth = ndimage.gaussian_filter(shares.reshape([_LEVELS] * 3), 0.8)
        return np.log(smooth.ravel() + 0.1 / _LEVELS**3)

    return np.clip(log_density(foreground) - log_density(background), -_COLOUR_CAP, _COLOUR_CAP)


def _nearness(odds: Floats, marks: list[Mask]) -> Floats:
    """From -1 at the background's marks to 1 at the foreground's.

    A step is long where the likelier label changes.
    """
    chance = ndimage.gaussian_filter(1 / (1 + np.exp(-odds)), 1).ravel()
    pixels = np.arange(odds.size).reshape(odds.shape)
    here = np.concatenate([pixels[:, :-1].ravel(), pixels[:-1].ravel()])
    there = np.concatenate([pixels[:, 1:].ravel(), pixels[1:].ravel()])
    lengths = np.abs(chance[here] - chance[there]) + _PLAIN_STEP
    graph = sparse.csr_array((lengths, (here, there)), shape=(odds.size, odds.size))
    back, fore = (
        dijkstra(graph, directed=False, indices=pixels[mark], min_only=True) for mark in marks
    )
    return ((back - fore) / (back + fore + _PLAIN_STEP)).reshape(odds.shape)


def _guessed_marks(sketch: NDArray[np.intp]) -> list[Mask]:
    """The subject has colours that are commoner in the middle than at the border.

    A picture without one, such as land under sky, is split along its main axis of colour.
    """
    y, x = np.meshgrid(*(np.abs(np.linspace(-1, 1, side)) for side in sketch.shape), indexing="ij")
    border, middle = np.maximum(y, x) > 0.9, np.maximum(y, x) < 0.6
    blur = math.sqrt(sketch.size) / 60
    salience = ndimage.gaussian_filter(_colour_odds(sketch[border], sketch[middle])[sketch], blur)
    if salience.max() > _LEAST_SALIENCE:
        subject = salience > salience.max() / 2
        # The subject may run off the picture, so the most salient of the border stays unmarked.
        return [border & (salience <= np.quantile(salience[border], 0.8)), subject]
    colours = np.stack(np.unravel_index(sketch, [_LEVELS] * 3), axis=2).astype(np.float64)
    colours -= colours.mean(axis=(0, 1))
    axis = np.linalg.eigh(np.einsum("yxi,yxj->ij", colours, colours))[1][:, -1]
    tone = ndimage.gaussian_filter(colours @ (axis if axis.sum() > 0 else -axis), blur)
    return [tone <= tone.min() / 2, tone >= tone.max() / 2]


def overlap_scores(foreground: Mask, truth: Mask, counted: Mask) -> dict[str, float]:
    found, true = foreground[counted], truth[counted]
    either = (found | true).sum()
    return {
        "wrong_pixels": float((found != true).mean()),
        "intersection_over_union": float((found & true).sum() / either) if either else 1.0,
    }
