"""The tracker, on boxes that stand for horses. The mock network, like the real one, takes whichever is most central."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from hoofprint.core.perception import tracking
from hoofprint.core.perception.backbone import GRID
from hoofprint.core.perception.crops import warp
from hoofprint.core.perception.head import HEADINGS, MASK_PX
from hoofprint.core.perception.network import Sighting
from hoofprint.core.progress import silent
from hoofprint.core.result import Footage
from hoofprint.core.settings import Settings

WIDTH, HEIGHT, FPS, HALF = 640, 240, 20, 40
BAY, GREY = (120, 60, 30), (200, 200, 195)
FIELD = (90 + 300 * cv2.GaussianBlur(np.random.default_rng(0).normal(size=(HEIGHT, 2400, 3)), (0, 0), 6)).clip(0, 255)


def horse(xs, coat=BAY, facing=1, hidden=()):
    return SimpleNamespace(xs=xs, coat=coat, facing=facing, hidden=hidden)


class Paddock:
    """Both the video and the network. Later horses are in front. A picture's first pixel holds its row."""

    def __init__(self, horses, pans):
        self.horses, self.pans, self.looks = horses, pans, 0
        self.footage = Footage("paddock", "video", WIDTH, HEIGHT, FPS, 0, np.arange(len(pans)) / FPS)

    def labels(self, row):
        labels = np.zeros((HEIGHT, WIDTH), np.uint8)
        for number, each in enumerate(self.horses, start=1):
            x = int(each.xs[row] - self.pans[row])
            if row not in each.hidden:
                labels[90:150, max(x - HALF, 0) : max(x + HALF, 0)] = number
        return labels

    def pictures(self, rows, longest_side):
        for row in rows:
            picture, labels = FIELD[:, int(self.pans[row]) :][:, :WIDTH].astype(np.uint8), self.labels(row)
            for number, each in enumerate(self.horses, start=1):
                picture[labels == number] = each.coat
            picture[0, 0] = row
            yield picture

    def look(self, picture, window):
        self.looks += 1
        labels, affine = self.labels(int(picture[0, 0, 0])), np.c_[np.eye(2), -window[:2]] * MASK_PX / window[2]
        masks = [warp(255 * np.uint8(labels == n + 1), affine, MASK_PX, (0,)) for n in range(len(self.horses))]
        central = np.array([mask[20:-20, 20:-20].mean() for mask in masks])
        number, presence = central.argmax(), np.float32(central.max() > 30)
        headings = np.eye(HEADINGS)[0 if self.horses[number].facing > 0 else HEADINGS // 2]
        any_horse = cv2.resize(np.max(masks, axis=0), (GRID, GRID), interpolation=cv2.INTER_AREA) / 255
        known = {"presence": presence, "crops": window, "masks": masks[number], "any_horse": any_horse}
        known |= {"landmarks": np.zeros((1, 2)), "landmark_confidence": np.full(1, 0.4), "headings": headings}
        known["landmark_depths"] = np.full(1, number + 1)  # how a test tells who was seen
        return Sighting(**{name: known.get(name, np.zeros(1)) for name in Sighting.__annotations__})


@pytest.fixture
def follow(monkeypatch):
    def follow(*horses, pans=None, start=0):
        """Point at the first horse. Returns who was seen in each frame: 1 for that horse, and 0 for none."""
        paddock = Paddock(horses, np.zeros(len(horses[0].xs)) if pans is None else pans)
        monkeypatch.setattr(tracking, "load_network", lambda device: paddock)
        point = horses[0].xs[start] - paddock.pans[start], 120, start
        seen = tracking.gather_evidence(paddock, Settings(horse=point), silent).landmark_depths[:, 0]
        assert paddock.looks < 1.4 * len(seen) + 16
        return seen

    return follow


@pytest.mark.parametrize("start", [0, 59])
@pytest.mark.parametrize(("coat", "facing"), [(GREY, 1), (BAY, -1)], ids=["another coat", "the same coat"])
def test_the_horse_is_kept_while_another_crosses_in_front(follow, coat, facing, start):
    seen = follow(horse(np.linspace(120, 520, 60)), horse(np.linspace(520, 120, 60), coat, facing), start=start)
    assert set(seen) == {0, 1} and seen[:22].all() and seen[-22:].all()


def test_after_a_gap_the_horse_is_found_where_its_pace_has_taken_it(follow):
    seen = follow(horse(np.linspace(60, 580, 40), hidden=range(14, 24)))
    assert seen.tolist() == [row not in range(14, 24) for row in range(40)]


def test_a_neighbour_of_the_same_coat_does_not_take_over(follow):
    seen = follow(horse(np.full(110, 200), hidden=range(10, 90)), horse(np.full(110, 350)))
    assert set(seen) == {0, 1} and not seen[10:90].any() and seen[-8:].all()


def test_a_pan_from_the_horse_to_its_twin_and_back(follow):
    pans = np.interp(np.arange(130), [0, 5, 45, 70, 110], [0, 0, 900, 900, 0])
    seen = follow(horse(np.full(130, 320)), horse(np.full(130, 1100)), pans=pans)
    assert set(seen) == {0, 1} and not seen[30:85].any() and seen[-15:].all()
