"""One input's way to its four files: the scene, the result, the report and the overlay."""

import filecmp
import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from .core.body.skeleton import LEGS
from .core.camera.tracked import handed_over, needs_blender
from .core.errors import HoofprintError
from .core.pipeline import reconstruct, timed
from .core.progress import Progress, silent
from .core.result import Result, Surroundings
from .core.result_file import RESULT_SUFFIX, load_result, save_result
from .core.settings import EARLIER_RESULTS, Settings
from .core.video import open_video

SCENE, REPORT = ".blend", ".report.json"
VIDEO_OVERLAY, PHOTO_OVERLAY = ".overlay.mp4", ".overlay.jpg"
SUFFIXES = (RESULT_SUFFIX, VIDEO_OVERLAY, PHOTO_OVERLAY, SCENE, REPORT)


@dataclass(frozen=True)
class Job:
    footage: Path
    folder: Path
    stem: str

    def output(self, suffix: str) -> Path:
        return self.folder / (self.stem + suffix)


def plan_jobs(inputs: Sequence[Path], folder: Path, settings: Settings = Settings()) -> list[Job]:
    """Name each input's outputs so that they replace no file that is read, and none of other footage or horses."""
    stems = [Path(os.path.abspath(path)).name if os.path.isdir(path) else path.stem for path in inputs]
    protected, taken, jobs = {os.path.realpath(path) for path in (*inputs, *settings.paths().values())}, set(), []
    for path, stem in zip(inputs, stems, strict=True):
        numbered = (name for number in count(2) if (name := f"{stem}-{number}") not in stems)
        for job in (Job(path, folder, name) for name in chain([stem], numbered)):
            spares_inputs = protected.isdisjoint(os.path.realpath(job.output(suffix)) for suffix in SUFFIXES)
            # Most disks outside Linux ignore letter case.
            is_free = not (_holds_other_footage(job) or _holds_another_horse(job, settings))
            if job.stem.casefold() not in taken and spares_inputs and is_free:
                taken.add(job.stem.casefold())
                jobs.append(job)
                break
    return jobs


def run_job(job: Job, settings: Settings = Settings(), progress: Progress = silent) -> list[Path]:
    """Write all four files and return their paths, or raise and leave the folder as it was."""
    with _drafts_for(job) as drafts:
        _protect_scene(job)
        with _camera_for_core(job, settings) as readable:
            result, seconds = reconstruct(job.footage, readable, progress)
        with _writing(job):
            suffixes = _write_outputs(drafts, result, settings, seconds, progress)
            _protect_scene(job)  # it may have been saved in the meantime
            return [drafts.output(suffix).replace(job.output(suffix)) for suffix in suffixes]


def notices_of(job: Job) -> list[str]:
    """What the user should know about a job that has run."""
    return _earlier_report(job).get("notices", [])


def devices_of(job: Job) -> str:
    """What ran where, for a job that has run."""
    return _earlier_report(job).get("devices", "")


def _camera_for_core(job: Job, settings: Settings) -> AbstractContextManager[Settings]:
    if not needs_blender(settings.camera):
        return nullcontext(settings)
    footage = open_video(job.footage, settings.frames).whole().footage
    from .scene.tracked_camera import read_track

    return handed_over(read_track(Path(settings.camera), footage, settings.camera_start), settings)


def _write_outputs(
    job: Job, result: Result, settings: Settings, seconds: dict[str, float], progress: Progress
) -> tuple[str, ...]:
    """Returns the suffixes of the files that it wrote."""
    overlay = PHOTO_OVERLAY if result.footage.kind == "photo" else VIDEO_OVERLAY
    with timed("Drawing the overlay", seconds, progress):
        from .core.overlay import save_overlay

        save_overlay(result, job.output(overlay), progress)
    with timed("Saving the scene", seconds, progress):
        from .scene.build import save_scene

        save_result(result, job.output(RESULT_SUFFIX))
        others = {name: load_result(Path(path)) for name, path in settings.paths().items() if name in EARLIER_RESULTS}
        save_scene(result, job.output(SCENE), **others)
    report = _report(result, settings, seconds) | {"scene_sha256": _sha256(job.output(SCENE))}
    job.output(REPORT).write_text(json.dumps(report, indent=1), encoding="utf-8")
    return SCENE, REPORT, RESULT_SUFFIX, overlay


def _report(result: Result, settings: Settings, seconds: dict[str, float]) -> dict[str, Any]:
    from .core.devices import what_ran_where

    footage, motion, surroundings = result.footage, result.motion, result.surroundings
    return {
        "input": footage.path,
        "width": footage.width,
        "height": footage.height,
        "first_frame": footage.first_frame,
        "frames": len(footage.times_s),
        "fps": footage.fps,
        "capture_fps": footage.capture_fps or footage.fps,
        "withers_height": round(result.horse.withers_height, 3),
        "notices": (*result.notices, *(surroundings.notices if surroundings else ())),
        "coat_seen": round(result.avatar.coat_seen, 3) if result.avatar else None,
        "surroundings": _summary(surroundings) if surroundings else None,
        "settings": json.loads(settings.to_json()),
        "devices": what_ran_where(settings),
        "seconds": {stage: round(taken, 2) for stage, taken in seconds.items()},
        "true_times_s": footage.true_times_s.round(6).tolist(),
        "confidence": motion.confidence.astype(float).round(3).tolist(),
        "leg_confidence": _by_leg(motion.leg_confidence),
        "contacts": _by_leg(motion.contacts),
    }


def _summary(surroundings: Surroundings) -> dict[str, dict[str, float]]:
    moving = {"rider": surroundings.rider, "others": surroundings.others}
    parts = {"static": surroundings.static} | {name: part.first for name, part in moving.items() if part}
    return {
        name: {"gaussians": len(part.means), "mean_confidence": round(float(part.confidence.mean()), 3)}
        for name, part in parts.items()
        if len(part.means)
    }


def _by_leg(values: np.ndarray | None) -> dict[str, list[float]] | None:
    if values is None:
        return None
    rounded = values if values.dtype == bool else values.astype(float).round(3)
    return dict(zip(LEGS, rounded.T.tolist(), strict=True))


@contextmanager
def _drafts_for(job: Job) -> Iterator[Job]:
    """Hidden names beside the outputs, so that the scene's relative paths survive the renaming."""
    drafts = Job(job.footage, job.folder, f".hoofprint-{os.getpid()}")
    new_folders = [folder for folder in (job.folder, *job.folder.parents) if not os.path.exists(folder)]
    try:
        with _writing(job):  # fail before the long work, if we may not write here
            job.folder.mkdir(parents=True, exist_ok=True)
            drafts.output(REPORT).touch()
        yield drafts
    finally:
        with suppress(OSError):  # a folder that holds files stays
            for suffix in SUFFIXES:
                drafts.output(suffix).unlink(missing_ok=True)
            for folder in new_folders:
                folder.rmdir()


@contextmanager
def _writing(job: Job) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HoofprintError(
            f"The outputs of {job.footage} cannot be written to {job.folder}: {error.strerror or error}. "
            "Choose a folder that you may write to and that has room."
        ) from error


def _protect_scene(job: Job) -> None:
    scene = job.output(SCENE)
    if scene.exists() and _sha256(scene) != _earlier_report(job).get("scene_sha256"):
        raise HoofprintError(
            f"{scene} has been edited, or Hoofprint did not write it, so {job.footage} may not replace it. "
            "Move it, or choose another output folder."
        )


def _holds_other_footage(job: Job) -> bool:
    """Whether an earlier run used this stem for a different input that still exists."""
    try:
        earlier = _earlier_report(job)["input"]
        return not (job.footage.samefile(earlier) or filecmp.cmp(job.footage, earlier))
    except (KeyError, TypeError, OSError):
        return False


def _holds_another_horse(job: Job, settings: Settings) -> bool:
    earlier = _earlier_report(job).get("settings")
    return bool(settings.beside and earlier and earlier.get("horse") != list(settings.horse or ()))


def _earlier_report(job: Job) -> dict[str, Any]:
    try:
        return dict(json.loads(job.output(REPORT).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
