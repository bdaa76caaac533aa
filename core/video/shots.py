"""Where one shot ends and the next begins: cuts, dissolves and fades, found on thumbnails.

Pictures are compared by the correlation of their detail once optical flow has aligned them, so neither motion nor a
change of exposure counts as a difference.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import cv2
import numpy as np

THUMBNAIL_PX = 72
FLAT = 0.5
"""Grey levels of detail that noise alone gives."""
UNLIKE = 0.6
"""Neighbouring frames of real shots are more alike than 0.7, and frames of two shots less than 0.5."""
STEADY, STEADY_ROWS = 0.7, 4
"""On both sides of a cut, the likeness and the contrast stay above this, as they do not in a whip pan."""
DROP = 0.28
"""By which the likeness falls at a cut."""
LONGEST_BREAK = 2
"""Pairs of frames: a stray frame may lie between two shots."""
RETURN_S = 1.0
"""A picture that is back within this time was only hidden, by a flash or by something that passed the lens."""
HALF_DISSOLVES, LONGEST_DISSOLVE_S = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48), 2.0
DIP, BLEND = 0.87, 0.42
"""Midway through a dissolve the contrast dips, and the picture is the mean of both ends. Any other change leaves
it half of their difference from that mean, or more."""
UNRELATED, FADED = 0.5, 0.2
"""The ends of a dissolve correlate by less than the first, or one has less than this share of the other's contrast."""

PIXELS = np.indices((THUMBNAIL_PX, THUMBNAIL_PX), np.float32).T.copy()


def find_shots(pictures: Iterable[np.ndarray], fps: float) -> list[range]:
    """The rows of each shot, in order. The rows of a dissolve belong to none."""
    reel = _Reel([thumbnail(picture) for picture in pictures], fps)
    shots, start = [], 0
    for last, first in sorted([*reel.cuts(), *reel.dissolves()]):
        shots.append(range(start, last + 1))
        start = max(start, first)
    return [shot for shot in (*shots, range(start, reel.count)) if shot] or [range(reel.count)]


def thumbnail(picture: np.ndarray) -> np.ndarray:
    step = max(min(picture.shape[:2]) // (3 * THUMBNAIL_PX), 1)
    grey = cv2.cvtColor(picture[::step, ::step], cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (THUMBNAIL_PX, THUMBNAIL_PX), interpolation=cv2.INTER_AREA)


def shift_between(before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """How far most of a thumbnail has moved, as a share of its width and height, and how clearly, from 0 to 1."""
    taper = cv2.createHanningWindow((THUMBNAIL_PX, THUMBNAIL_PX), cv2.CV_32F)
    shift, response = cv2.phaseCorrelate(_texture(before), _texture(after), taper)
    return np.array(shift) / THUMBNAIL_PX, response


class _Reel:
    """Its transitions are pairs of rows: the last of one shot, and the first of the next."""

    def __init__(self, thumbnails: list[np.ndarray], fps: float) -> None:
        self.thumbnails, self.count, self.fps = thumbnails, len(thumbnails), fps
        self.contrasts = np.array([_detail(each).std() for each in thumbnails])
        self.flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self.flow.setFinestScale(0)
        self.flow.setVariationalRefinementIterations(0)
        self.matches = lru_cache(256)(self._matches)
        self.steps = [self.likeness(row, row + 1) for row in range(self.count - 1)]

    def cuts(self) -> Iterator[tuple[int, int]]:
        steps = self.steps
        for broken, run in groupby(range(len(steps)), lambda row: steps[row] < UNLIKE):
            last, *others = run
            first = last + len(others) + 1
            if not broken or first - last > LONGEST_BREAK:
                continue
            sides = self.contrasts[: last + 1][-STEADY_ROWS:], self.contrasts[first:][:STEADY_ROWS]
            held = [(side.min() + FLAT) / (side.max() + FLAT) for side in sides]
            beside = min([1.0, *steps[:last][-1:], *steps[first:][:1]])
            sudden = beside > max(steps[last:first]) + DROP
            if sudden and min(*held, beside) > STEADY and not self.returns(last, first):
                yield last, first

    def dissolves(self) -> Iterator[tuple[int, int]]:
        taken = np.zeros(self.count, bool)
        for half in (half for half in HALF_DISSOLVES if 2 * half <= min(LONGEST_DISSOLVE_S * self.fps, self.count - 1)):
            ends = np.hypot(self.contrasts[: -2 * half], self.contrasts[2 * half :]) / np.sqrt(2)
            dips = (self.contrasts[half:-half] + FLAT) / (ends + FLAT)
            starts = np.flatnonzero(dips < DIP)[:: max(half // 3, 1)]
            for start in starts[np.argsort(dips[starts])].tolist():
                if not taken[start + half] and self.is_blend(start, half):
                    margin = (half + 1) // 2  # the faint beginning and end
                    last, first = max(start - margin, 0), min(start + 2 * half + margin, self.count - 1)
                    taken[last:first] = True
                    if not self.returns(last, first):
                        yield last, first

    def is_blend(self, start: int, half: int) -> bool:
        places, details = PIXELS, [_detail(self.thumbnails[start])]
        for row in range(start, start + 2 * half):
            places = _sample(self.matches(row, row + 1), places)
            if row + 1 - start in (half, 2 * half):
                details.append(_sample(_detail(self.thumbnails[row + 1]), places))
        stays = np.isfinite(sum(details))
        before, middle, after = (detail[stays] for detail in details)
        blended = np.linalg.norm(middle - (before + after) / 2) < BLEND * np.linalg.norm(before - after)
        fainter, stronger = sorted(self.thumbnails[row].std() for row in (start, start + 2 * half))
        followed = min(self.steps[start : start + 2 * half]) > UNLIKE  # as a whip pan is not
        replaced = followed and _correlation(before, after) < UNRELATED
        return bool(stays.mean() > 0.4 and blended and (replaced or fainter < FADED * stronger))

    def returns(self, last: int, first: int) -> bool:
        """Whether the picture on one side of a transition is soon seen on the other."""
        offsets = range(round(RETURN_S * self.fps) + 1)
        pairs = [(last, first + offset) for offset in offsets] + [(last - offset, first) for offset in offsets]
        pictured = ((a, b) for a, b in pairs if a >= 0 and b < self.count and self.contrasts[[a, b]].min() > FLAT)
        return any(self.likeness(*pair) > UNLIKE for pair in pictured)

    def likeness(self, row: int, other: int) -> float:
        before, after = _texture(self.thumbnails[row]), _texture(self.thumbnails[other])
        if (unaligned := _correlation(before, after)) > 0.9:
            return unaligned
        after = _sample(after, self.matches(row, other))
        stays = np.isfinite(after)
        return _correlation(before[stays], after[stays]) if stays.mean() > 0.3 else 0.0

    def _matches(self, row: int, other: int) -> np.ndarray:
        """[n, n, 2] Where each pixel of one thumbnail lies in the other."""
        before, after = self.thumbnails[row], self.thumbnails[other]
        shift, clarity = shift_between(before, after)
        guess = np.full_like(PIXELS, shift * THUMBNAIL_PX if clarity > 0.3 else 0)
        return PIXELS + self.flow.calc(before, after, guess)


def _detail(grey: np.ndarray, finest_px: float = 0.8, coarsest_px: float = 3.5) -> np.ndarray:
    """Without level lines, so that two shots are not alike for sharing a horizon."""
    values = grey - grey.mean(axis=1, keepdims=True, dtype=np.float32)
    return cv2.GaussianBlur(values, (0, 0), finest_px) - cv2.GaussianBlur(values, (0, 0), coarsest_px)


def _texture(grey: np.ndarray) -> np.ndarray:
    """Fine detail at an even contrast, so that every part of the picture counts alike."""
    detail = _detail(grey, 0.6, 1.6)
    return detail / np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 3) + 4)


def _sample(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """NaN for what has left the picture."""
    xs, ys = cv2.split(np.nan_to_num(places, nan=-9))
    return cv2.remap(values, xs, ys, cv2.INTER_LINEAR, borderValue=(np.nan,) * 4)


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Two flat pictures are alike."""
    noise = 0.01 * a.size + 1e-9
    return float(((a * b).sum() + noise) / np.sqrt(((a * a).sum() + noise) * ((b * b).sum() + noise)))
