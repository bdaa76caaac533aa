"""What tells the followed horse from any other animal: where it can be by now, its size, its facing and its coat."""

import numpy as np

from ..video.shots import shift_between, thumbnail
from .network import Sighting
from .search import area_of, coat_colours, next_window

REACH, WANDER, FARTHEST = 0.45, 0.6, 3.0
"""In sides of its window: how far it may be from its expected path, how much more each second unseen, and at most."""
SURELY_ANOTHER = 1.0
"""An animal this far off just after the horse was lost is not taken for it later, when it could have got there."""
GROWTH, ZOOM = 0.5, 0.6
"""How far the logarithm of its size may change, and how much more each second unseen."""
SAME_COAT, RELIGHTING, FARTHEST_COAT = 12.0, 6.0, 18.0
"""Likewise for its coat, in the units of `coat_colours`, and at most."""
REVERSED, TURN_S = -0.45, 1.5
"""No horse that faces clearly right faces clearly left within this time."""
COAST_S = 3.0
"""How long an unseen horse is expected to keep going."""
SHORT_GAP_S = 0.6
PACE_MEMORY_S, COAT_MEMORY_S = 0.25, 1.0
CLEAR_SHIFT = 0.2
MOSTLY_SHOWN = 0.85
"""Of its usual area. With less in view, the middle of what shows is not the horse's, and says little of its pace."""


class Identity:
    """Follows one direction of time. Places are pixels of the latest picture, and move along with the scenery."""

    def __init__(self, picture: np.ndarray, sighting: Sighting) -> None:
        self.picture, self.thumbnail = picture, thumbnail(picture)
        self.last_place, self.side = _place(sighting)
        self.expected_place, self.area, self.whole_side = self.last_place, area_of(sighting), self.side
        self.coat, self.facing = coat_colours(picture, sighting), _facing(sighting)
        self.velocity, self.pan, self.usual_pan = np.zeros((3, 2))
        """Pixels a second in the picture: the horse's, and the scenery's now and while the horse was seen."""
        self.unseen_s, self.lost, self.steps = 0.0, False, 0
        self.others = np.zeros((0, 2))
        """The places of animals that are known not to be this horse."""

    @property
    def window(self) -> np.ndarray:
        """Where to look."""
        return np.array([*(self.expected_place - self.side / 2), self.side])

    @property
    def just_seen(self) -> bool:
        return not self.lost or self.unseen_s < SHORT_GAP_S

    @property
    def expected_in_picture(self) -> bool:
        size = np.array(self.picture.shape[1::-1])
        return bool((np.abs(self.expected_place - size / 2) < (size + self.side) / 2).all())

    def advance(self, picture: np.ndarray, step_s: float) -> None:
        before, self.picture, self.thumbnail = self.thumbnail, picture, thumbnail(picture)
        shift, clarity = shift_between(before, self.thumbnail)
        if clarity > CLEAR_SHIFT:
            self.pan = shift * picture.shape[1::-1] / step_s
        self.unseen_s += step_s
        own = (self.velocity - self.usual_pan) * (self.unseen_s < COAST_S)
        self.expected_place = self.expected_place + step_s * (own + self.pan if self.lost else self.velocity)
        self.last_place, self.others = self.last_place + step_s * self.pan, self.others + step_s * self.pan

    def choose(self, sightings: list[Sighting]) -> Sighting | None:
        """The one that is this horse, if any is. It is remembered, and so are the others."""
        places = np.array([_place(sighting)[0] for sighting in sightings]).reshape(-1, 2)
        strays = np.array([self._stray(place) for place in places])
        reach = min(REACH + WANDER * self.unseen_s, FARTHEST)
        for index in np.argsort(strays):
            apart = np.linalg.norm(self.others - places[index], axis=1) / self.side
            if len(apart) and apart.min() < min(strays[index], 1.0):
                self.others[apart.argmin()] = places[index]
            elif strays[index] > reach:
                if self.just_seen and strays[index] > SURELY_ANOTHER:
                    self.others = np.vstack([self.others, places[index]])
            elif self._resembles(sightings[index]):
                self._remember(sightings[index])
                return sightings[index]
        self.lost, self.side = True, self.whole_side
        return None

    def _stray(self, place: np.ndarray) -> float:
        """The distance, in sides, from the line between where it would be had it stopped and had it gone on."""
        path, offset = self.expected_place - self.last_place, place - self.last_place
        along = np.clip(offset @ path / (path @ path + 1e-9), 0, 1)
        return float(np.linalg.norm(offset - along * path) / self.side)

    def _resembles(self, sighting: Sighting) -> bool:
        coat_change = np.linalg.norm(coat_colours(self.picture, sighting) - self.coat, axis=1).mean()
        return bool(
            coat_change < min(SAME_COAT + RELIGHTING * self.unseen_s, FARTHEST_COAT)
            and abs(np.log(_place(sighting)[1] / self.side)) < GROWTH + ZOOM * self.unseen_s
            and (_facing(sighting) * self.facing > REVERSED or self.unseen_s > TURN_S)
        )

    def _remember(self, sighting: Sighting) -> None:
        place, self.side = _place(sighting)
        quick, slow = (1 - np.exp(-self.unseen_s / memory_s) for memory_s in (PACE_MEMORY_S, COAT_MEMORY_S))
        area, self.steps = area_of(sighting), self.steps + 1
        whole = area > MOSTLY_SHOWN * self.area
        trust = max(quick, 1 / self.steps) if whole else slow / 2
        self.velocity = self.velocity + trust * (self.pan + (place - self.last_place) / self.unseen_s - self.velocity)
        self.usual_pan = self.usual_pan + trust * (self.pan - self.usual_pan)
        self.whole_side = self.side if whole else self.whole_side
        self.area += slow * (area - self.area)
        self.facing += quick * (_facing(sighting) - self.facing)
        self.coat = self.coat + slow * (coat_colours(self.picture, sighting) - self.coat)
        self.last_place = self.expected_place = place
        self.unseen_s, self.lost, self.others = 0.0, False, self.others[:0]


def _place(sighting: Sighting) -> tuple[np.ndarray, float]:
    """The centre and the side of the window that frames it."""
    window = next_window(sighting)
    return window[:2] + window[2] / 2, float(window[2])


def _facing(sighting: Sighting) -> float:
    """1 for surely towards the picture's right, and -1 for its left."""
    return float(sighting.headings @ np.cos(np.linspace(0, 2 * np.pi, len(sighting.headings), endpoint=False)))
