"""Choose a horse and follow it through the footage, at one pass of the backbone per frame."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

import numpy as np

from ..errors import HoofprintError, NoHorseError
from ..progress import Progress
from ..result import Evidence
from ..settings import Settings
from ..video import Video
from .identity import Identity
from .network import Network, Sighting, load_network
from .search import convinces, find_horses, horse_at, is_close, next_window, prominence, settle, shows_horse

STAGE = "Finding the horse"
WORKING_SIDE_PX = 1920
REVERSED_FRAMES = 64
"""How many pictures are held at once to follow the horse backwards."""
FIRST_SEARCH_FRAMES, FULL_SEARCH_FRAMES = 5, 40
SEARCH_EVERY = 4
"""While the horse is lost, the frames between searches, and as many again for each animal that the last one met."""


def gather_evidence(video: Video, settings: Settings, progress: Progress) -> Evidence:
    network, footage = load_network(settings.device), video.footage
    count, scale = len(footage.times_s), min(1.0, WORKING_SIDE_PX / max(footage.width, footage.height))
    if settings.horse:
        start, picture, first = _pointed_at(network, video, settings.horse, scale)
    else:
        start, picture, first = _most_prominent(network, video)
    steps_s = np.diff(footage.true_times_s).clip(1e-4)
    sightings: dict[int, Sighting | None] = {start: first}
    onwards, backwards = _pictures(video, range(start + 1, count)), _backwards(video, start)
    for pictures, steps in ((onwards, steps_s[start:]), (backwards, steps_s[:start][::-1])):
        for row, sighting in _follow(network, pictures, Identity(picture, first), steps):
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
    raise NoHorseError(
        f"{video.footage.path} shows no horse that could be found. "
        "Use footage with a horse in clear view, or give a point on it if it is small."
    )


def _follow(
    network: Network, pictures: Iterator[tuple[int, np.ndarray]], horse: Identity, steps_s: np.ndarray
) -> Iterator[tuple[int, Sighting | None]]:
    wait = 0
    for (row, picture), step_s in zip(pictures, steps_s, strict=True):
        horse.advance(picture, step_s)
        wait = wait - 1 if horse.lost else 1
        found = []
        if horse.expected_in_picture and (horse.just_seen or not wait):
            found = _look_again(network, picture, horse.window)
        if not wait:
            found += find_horses(network, picture)
            wait = SEARCH_EVERY * (1 + len(found))
        yield row, horse.choose([each for each in found if horse.just_seen or convinces(each)])


def _look_again(network: Network, picture: np.ndarray, window: np.ndarray) -> list[Sighting]:
    """One look, unless what it shows is framed badly."""
    sighting = network.look(picture, window)
    if shows_horse(sighting) and not is_close(better := next_window(sighting), window, 0.15):
        sighting = settle(network, picture, better)
    return [sighting] if sighting and shows_horse(sighting) else []
