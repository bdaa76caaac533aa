from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from typing import get_type_hints

import numpy as np
import pytest

from hoofprint.core.errors import HoofprintError
from hoofprint.core.result import Avatar, Result
from hoofprint.core.result_file import FORMAT_VERSION, load_result, save_result


def example(kind):
    """A record with every field filled, whichever fields there are."""
    leaves = {np.ndarray: np.arange(6, dtype=np.float32).reshape(2, 3), str: "Pferd [1]/馬.mp4", int: 7, float: 29.97}
    leaves[tuple[str, ...]] = ("One notice.", "Another, é.")
    if not is_dataclass(kind):
        return leaves[kind] if kind in leaves else example(kind.__args__[0])
    return kind(**{name: example(hint) for name, hint in get_type_hints(kind).items()})


def assert_same(a, b):
    assert type(a) is type(b)
    if is_dataclass(a):
        for field in fields(a):
            assert_same(getattr(a, field.name), getattr(b, field.name))
    else:
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.fixture
def path(tmp_path):
    save_result(example(Result), tmp_path / "a.hoofprint.npz")
    return tmp_path / "a.hoofprint.npz"


def rewrite(path, **changes):
    with np.load(path) as arrays:
        kept = {name: array for name, array in {**arrays, **changes}.items() if array is not None}
    np.savez(path, **kept)


@pytest.mark.parametrize("avatar", [example(Avatar), None], ids=["avatar", "no avatar"])
def test_a_result_comes_back_as_it_was(tmp_path, avatar):
    result = replace(example(Result), avatar=avatar)
    save_result(result, tmp_path / "馬.result")
    assert_same(load_result(tmp_path / "馬.result"), result)
    assert [path.name for path in tmp_path.iterdir()] == ["馬.result"]


def test_a_failed_write_keeps_the_earlier_file(path, monkeypatch):
    def fill_the_disk(draft, **arrays):
        draft.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_result(example(Result), path)
    assert list(path.parent.iterdir()) == [path]
    assert_same(load_result(path), example(Result))


def test_a_newer_file_is_refused_by_name(path):
    rewrite(path, format_version=FORMAT_VERSION + 1)
    with pytest.raises(HoofprintError, match=r"a\.hoofprint\.npz has format version .* Update Hoofprint"):
        load_result(path)


@pytest.mark.parametrize(
    "change", [{"format_version": None}, {"motion.confidence": None}, {"horse.faces": np.array([{}], object)}]
)
def test_missing_and_pickled_arrays_are_refused(path, change):
    rewrite(path, **change)
    with pytest.raises(HoofprintError, match=r"a\.hoofprint\.npz is damaged"):
        load_result(path)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(HoofprintError, match=r"nothing\.npz cannot be opened"):
        load_result(tmp_path / "nothing.npz")


def test_a_damaged_file_is_refused_or_still_right(path):
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for place in [0, *random.integers(len(whole), size=60)]:
        path.write_bytes(whole[:place])
        with pytest.raises(HoofprintError, match="damaged"):
            load_result(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        with suppress(HoofprintError):
            assert_same(load_result(path).motion, example(Result).motion)
