"""Choose a horse and follow it through the footage, at one pass of the backbone per frame."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

import numpy as np

from ..errors import HoofprintError
from ..progress import Progress
from ..result import Evidence
from ..settings import Settings
from ..video import Video
from .network import Network, Sighting, load_network
from .search import coat_colour, find_horses, horse_at, is_close, next_window, prominence, settle, shows_horse

STAGE = "Finding the horse"
WORKING_SIDE_PX = 1920
REVERSED_FRAMES = 64
"""How many pictures are held at once to follow the horse backwards."""
FIRST_SEARCH_FRAMES, FULL_SEARCH_FRAMES = 5, 40
SEARCH_EVERY = 4
"""While the horse is lost."""
LONGEST_HOP, WANDER = 0.7, 0.02
"""How far a window may move or grow, in sides, and how much more for each lost frame. Further is another horse."""
SAME_COAT = 18.0
"""In the units of `coat_colour`."""


def gather_evidence(video: Video, settings: Settings, progress: Progress) -> Evidence:
    network, footage = load_network(settings.device), video.footage
    count, scale = len(footage.times_s), min(1.0, WORKING_SIDE_PX / max(footage.width, footage.height))
    if settings.horse:
        start, picture, first = _pointed_at(network, video, settings.horse, scale)
    else:
        start, picture, first = _most_prominent(network, video)
    sightings: dict[int, Sighting | None] = {start: first}
    for pictures in (_pictures(video, range(start + 1, count)), _backwards(video, start)):
        for row, sighting in _follow(network, pictures, first, coat_colour(picture, first)):
            sightings[row] = sighting
            progress(STAGE, len(sightings), count)
    return evidence_of([sightings[row] for row in range(count)], scale)


def evidence_of(sightings: list[Sighting | None], scale: float = 1.0) -> Evidence:
    """From pictures that were shrunk by `scale`. A frame without the horse is zero, but for its crop."""
    any_seen = next(sighting for sighting in sightings if sighting)
    arrays = {}
    for name in (field.name for field in fields(Evidence)):
        blank = any_seen.crops if name == "crops" else np.zeros_like(getattr(any_seen, name))
        arrays[name] = np.stack([getattr(sighting, name) if sighting else blank for sighting in sightings])
    return Evidence(**arrays | {name: arrays[name] / np.float32(scale) for name in ("crops", "landmarks")})


def _pictures(video: Video, rows: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
    rows = list(rows)
    return zip(rows, video.pictures(rows, WORKING_SIDE_PX), strict=True)


def _backwards(video: Video, before: int) -> Iterator[tuple[int, np.ndarray]]:
    for end in range(before, 0, -REVERSED_FRAMES):
        yield from reversed(list(_pictures(video, range(max(end - REVERSED_FRAMES, 0), end))))


def _pointed_at(
    network: Network, video: Video, hint: tuple[float, float, int], scale: float
) -> tuple[int, np.ndarray, Sighting]:
    x, y, frame = hint
    [(row, picture)] = _pictures(video, [frame - video.footage.first_frame])
    if sighting := horse_at(network, picture, np.array([x, y]) * scale):
        return row, picture, sighting
    raise HoofprintError(
        f"{video.footage.path} shows no horse at {x:g},{y:g} in frame {frame}. Give a point on the horse's body."
    )


def _most_prominent(network: Network, video: Video) -> tuple[int, np.ndarray, Sighting]:
    """Search a few frames, then those few closely, then many."""
    count = len(video.footage.times_s)
    few, many = (
        np.unique(((np.arange(frames) + 0.5) * count / frames).astype(int))
        for frames in (FIRST_SEARCH_FRAMES, FULL_SEARCH_FRAMES)
    )
    for rows, closely in ((few, False), (few, True), (np.setdiff1d(many, few), False)):
        found = [
            (row, picture, sighting)
            for row, picture in _pictures(video, rows.tolist())
            for sighting in find_horses(network, picture, closely)
        ]
        if found:
            return max(found, key=lambda candidate: prominence(candidate[2]))
    raise HoofprintError(
        f"{video.footage.path} shows no horse that could be found. "
        "Use footage with a horse in clear view, or give a point on it if it is small."
    )


def _follow(
    network: Network, pictures: Iterator[tuple[int, np.ndarray]], last: Sighting, coat: np.ndarray
) -> Iterator[tuple[int, Sighting | None]]:
    window, lost = next_window(last), 0
    for row, picture in pictures:
        if lost:
            sighting = _find_again(network, picture, window, coat, lost)
        else:
            sighting = network.look(picture, window)
            if not shows_horse(sighting):
                sighting = None
            elif not is_close(better := next_window(sighting), window, 0.15):
                sighting = settle(network, picture, better)
        if sighting and not is_close(sighting.crops, window, LONGEST_HOP + WANDER * lost):
            sighting = None
        lost = 0 if sighting else lost + 1
        if sighting:
            window, coat = next_window(sighting), 0.9 * coat + 0.1 * coat_colour(picture, sighting)
        yield row, sighting


def _find_again(
    network: Network, picture: np.ndarray, window: np.ndarray, coat: np.ndarray, lost: int
) -> Sighting | None:
    """A horse of the same coat, where it was last seen or, now and then, anywhere."""
    if lost % SEARCH_EVERY == 0:
        found = find_horses(network, picture)
    else:
        found = [settle(network, picture, window)] if lost < 3 * SEARCH_EVERY else []
    alike = [each for each in found if each and np.linalg.norm(coat_colour(picture, each) - coat) < SAME_COAT]
    return min(alike, key=lambda each: float(np.abs(each.crops - window).sum()), default=None)
