"""The worker's jobs on surroundings. Like those of `server`, they import their libraries when they run."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from ..core.errors import HoofprintError
from ..core.settings import Settings
from .task import Report

T = TypeVar("T")


def surroundings(report: Report, solve: str, footage: str, settings: str, result: str) -> None:
    report("Reading the footage", 0.0)
    from ..core.devices import check_device, chosen_device
    from ..core.result_file import load_result, save_result
    from ..core.surroundings.build import make_surroundings
    from ..core.video import check_appearance_frames, reopen_video

    def progress(stage: str, done: int, total: int) -> None:
        report(stage, done / max(total, 1))

    solved, asked = load_result(Path(solve)), Settings.from_json(settings)
    video = reopen_video(solved.footage, Path(footage))
    check_appearance_frames(video, asked.appearance_frames)
    check_device(asked.device, Path(footage))
    made = make_surroundings(video, solved, asked.appearance_frames, progress, chosen_device(asked.device))
    save_result(replace(solved, surroundings=made), Path(result))


def plate(
    report: Report, result: str, frames: list[str], outputs: list[str], hide_below: float, footage: str, fps: float
) -> None:
    """Without `footage`, from the Gaussians alone."""
    report(stage := "Cleaning the footage" if footage else "Drawing the plate from another camera", 0.0)
    from ..core.passes.frames import load_frame
    from ..core.passes.plate import drawn_plates, filmed_plates
    from ..core.passes.writing import write_plates
    from ..core.result_file import load_result
    from ..core.video import reopen_video

    solved, described = load_result(Path(result)), [load_frame(Path(frame)) for frame in frames]
    assert solved.surroundings
    if footage:
        plates = filmed_plates(solved, reopen_video(solved.footage, Path(footage)), described, hide_below)
    else:
        plates = drawn_plates(solved.surroundings, described, hide_below)
    with _writing_to(outputs):
        write_plates(_counted(plates, len(frames), stage, report), [*map(Path, outputs)], fps)


def depth(report: Report, result: str, frames: list[str], outputs: list[str], hide_below: float, metres: float) -> None:
    report(stage := "Drawing the depth pass", 0.0)
    from ..core.passes.depth import depth_of
    from ..core.passes.frames import load_frame
    from ..core.passes.writing import write_depth
    from ..core.result_file import load_result

    stored = load_result(Path(result)).surroundings
    assert stored
    with _writing_to(outputs):
        for frame, output in _counted(zip(frames, outputs, strict=True), len(frames), stage, report):
            write_depth(depth_of(stored, load_frame(Path(frame)), hide_below, metres), Path(output))


def _counted(items: Iterable[T], total: int, stage: str, report: Report) -> Iterator[T]:
    for done, item in enumerate(items, start=1):
        yield item
        report(stage, done / total)


@contextmanager
def _writing_to(outputs: list[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HoofprintError(
            f"{Path(outputs[0]).parent} cannot be written to: {error.strerror}. Check the folder and the free space."
        ) from error
