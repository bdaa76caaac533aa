"""The tracked cameras that need no Blender to be read."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from hoofprint.core.camera.tracked import load_track
from hoofprint.core.errors import HoofprintError
from hoofprint.core.result import Footage

FOOTAGE = Footage("clip.mp4", "video", 160, 90, 30.0, 0, np.arange(5) / 30)


@pytest.fixture
def chan(tmp_path):
    def load(numbers, start=None, lens=" 90", focal_mm=None):
        (tmp_path / "a.chan").write_text("".join(f"{n} {n} 2 7 -10 30 5{lens}\n" for n in numbers))
        return load_track(tmp_path / "a.chan", FOOTAGE, start, focal_mm)

    return load


def test_a_chan_file_is_turned_from_y_up(chan):
    path = chan(range(1, 6)).path_for(replace(FOOTAGE, first_frame=2, times_s=FOOTAGE.times_s[2:4]))
    turn = Rotation.from_euler("x", 90, degrees=True) * Rotation.from_euler("zxy", [5, -10, 30], degrees=True)
    np.testing.assert_allclose(path.rotations[0], turn.as_matrix() * [1, -1, -1], atol=1e-9)
    np.testing.assert_allclose(path.positions, [[3, -7, 2], [4, -7, 2]])
    assert path.tracked and path.focal_known and path.focal_px == pytest.approx([45, 45])
    assert chan(range(5), lens="", focal_mm=72).focal_px[0] == 320


@pytest.mark.parametrize(
    ("numbers", "start", "first_frame"),
    [(range(1, 6), None, 0), (range(5), None, 0), (range(1001, 1006), None, 0), ([3, 4], None, 2), (range(9), 2, -2)],
)
def test_frames_are_numbered_as_the_track_counts(chan, numbers, start, first_frame):
    track = chan(numbers, start)
    assert (track.first_frame, track.notice) == (first_frame, "")


def test_a_longer_track_says_where_it_was_taken_to_start(chan):
    assert "Its frame 993 was taken as the footage's first" in chan(range(993, 1010)).notice


@pytest.mark.parametrize(
    ("numbers", "lens", "message"),
    [([], "", "lacks a row"), ([1, 3], " 9", "lacks a row"), ([1], " hay", "lacks a row"), ([1], "", "holds no lens")],
)
def test_a_bad_chan_file_is_refused(chan, numbers, lens, message):
    with pytest.raises(HoofprintError, match=f"a.chan {message}"):
        chan(numbers, lens=lens)
