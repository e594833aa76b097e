"""Whether two drawings show one curve or one surface, although each has its own points of it."""

import numpy as np

from workbench.arrays import Array

# Shares of a drawing's size: the most that its grid may excuse, and what counts as beside it.
_COARSEST, _BESIDE = 0.005, 0.02
_COVERED, _MOST_POINTS = 0.9, 200


def is_same_curve(wanted: Array, drawn: Array, share: float) -> bool:
    """Whether the line through the points `drawn` runs along nearly all of that through `wanted`.

    The corners of the coarser line must lie on the finer one, as closely as straight pieces can
    follow a smooth curve. Both are in units of the drawing's size.
    """
    wanted, drawn = _traced(wanted), _traced(drawn)
    if min(len(wanted), len(drawn)) < 2 or np.median(_bulges(wanted)) > _COARSEST:
        return False
    travelled = np.append(0, np.cumsum(_lengths(wanted)))
    stops = np.linspace(0, travelled[-1], 50)
    along = np.column_stack([np.interp(stops, travelled, column) for column in wanted.T])
    gaps, _, beyond = _nearest(along, drawn, share)
    if np.mean(~beyond & (gaps <= _BESIDE)) < _COVERED:
        return False
    fine, coarse = sorted(
        (wanted, drawn), key=lambda line: (round(_bulges(line).mean(), 9), -_lengths(line).sum())
    )
    gaps, excused, beyond = _nearest(coarse[:: 1 + len(coarse) // _MOST_POINTS], fine, share)
    return bool(not beyond.all() and (gaps <= excused + share)[~beyond].all())


def distances_from(point: Array, starts: Array, ends: Array) -> Array:
    """From one point to each of these straight pieces."""
    return np.asarray(_projected(point[None], starts, ends)[0][0])


def surface_gap(x: Array, y: Array, z: Array, points: Array) -> float:
    """How far `points` are from the surface z[x, y], in multiples of what its grid can explain."""
    from scipy.interpolate import RegularGridInterpolator

    points = points[:: 1 + len(points) // (10 * _MOST_POINTS)]
    heights = RegularGridInterpolator((x, y), z, bounds_error=False)(points[:, :2])
    if (inside := np.isfinite(heights)).sum() < max(len(points) / 10, 10):
        return np.inf
    # Flat pieces miss an eighth of the second difference, on either side's grid.
    bend = sum(np.nanmax(np.abs(np.diff(z, 2, axis)), initial=0) for axis in (0, 1)) / 4
    height = np.nanmax(z) - np.nanmin(z)
    # Points on the lines of this very grid have no such excuse.
    on_lines = [
        np.abs(points[:, [k]] - at).min(1) < 1e-9 * np.ptp(at) for k, at in enumerate((x, y))
    ]
    bend = 0.0 if np.any(on_lines, axis=0).all() else bend
    allowed = min(bend, _BESIDE * height) + 1e-5 * height + 1e-300
    return float(np.abs(heights - points[:, 2])[inside].max() / allowed)


def _traced(line: Array) -> Array:
    """Its distinct corners. A function that was drawn through unsorted points is put in order."""
    in_order = line[np.argsort(line[:, 0], kind="stable")]
    line = in_order if 2 * _lengths(in_order).sum() < _lengths(line).sum() else line
    return np.asarray(line[np.append(True, _lengths(line) > 1e-12)])


def _lengths(line: Array) -> Array:
    return np.asarray(np.hypot(*np.diff(line, axis=0).T))


def _bulges(line: Array) -> Array:
    """For each straight piece, twice the height of the arc that it may stand for."""
    steps = np.diff(line, axis=0) @ [1, 1j]
    turns = np.abs(np.angle(steps[1:] / steps[:-1]))
    return np.asarray(np.abs(steps) * np.maximum(np.append(turns, 0), np.append(0, turns)) / 4)


def _projected(points: Array, starts: Array, ends: Array) -> tuple[Array, Array]:
    """Each point's distance from each piece, and its place along that from 0 to 1 or beyond."""
    steps, apart = (ends - starts) @ [1, 1j], (points @ [1, 1j])[:, None] - starts @ [1, 1j]
    places = (apart * steps.conj()).real / (np.abs(steps) ** 2 + 1e-300)
    return np.abs(apart - places.clip(0, 1) * steps), places


def _nearest(points: Array, line: Array, share: float) -> tuple[Array, Array, Array]:
    """Each point's distance from the line, how much of it is excused, and if it is past an end."""
    gaps, places = _projected(points, line[:-1], line[1:])
    piece = gaps.argmin(1)
    gaps, place = (table[np.arange(len(points)), piece] for table in (gaps, places))
    ends = ((piece == 0) & (place < 0)) | ((piece == len(line) - 2) & (place > 1))
    place = place.clip(0, 1)
    excused = np.minimum(_bulges(line)[piece], _COARSEST) * 4 * place * (1 - place)
    return gaps, excused, ends & (gaps > share)
