import pytest

from hoofprint.core.errors import HoofprintError
from hoofprint.core.settings import Settings, format_frames, parse_frames, parse_horse


@pytest.mark.parametrize(
    ("text", "frames"),
    [("3:40", slice(3, 40)), (":", slice(None)), ("::4", slice(None, None, 4)), ("-10:", slice(-10, None))],
)
def test_frames_read_as_python_slices(text, frames):
    assert parse_frames(text) == frames
    assert format_frames(frames) == text


@pytest.mark.parametrize("text", ["", "5", "1-5", "a:b", "1.5:3", "1:2:3:4"])
def test_other_text_is_not_a_range(text):
    with pytest.raises(HoofprintError, match="Give A:B"):
        parse_frames(text)


def test_a_point_may_name_its_frame():
    assert parse_horse("10, 20.5", default_frame=7) == (10, 20.5, 7)
    assert parse_horse("10,20,3") == (10, 20, 3)
    for text in ("10", "10,x", "1,2,3.5", "1,2,3,4"):
        with pytest.raises(HoofprintError, match="Give X,Y"):
            parse_horse(text)


@pytest.mark.parametrize(
    "settings", [Settings(), Settings(slice(2, None), (1.5, 2.0, 3), 1.2, 50.0, False, slice(None, 9, 2), "cuda:1")]
)
def test_settings_survive_json(settings):
    assert Settings.from_json(settings.to_json()) == settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"withers_height": 160}, "withers height is 160 m"),
        ({"withers_height": float("nan")}, "withers height"),
        ({"focal_mm": 0}, "focal length"),
        ({"frames": slice(0, 10, 2)}, "step"),
        ({"appearance_frames": slice(0, 10, 0)}, "step"),
        ({"horse": (-1, 5, 0)}, "negative"),
        ({"device": "gpu"}, "not a device"),
    ],
)
def test_impossible_values_are_refused(values, message):
    with pytest.raises(HoofprintError, match=message):
        Settings(**values)
