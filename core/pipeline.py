"""From a file of footage to a result, stage by stage."""

import filecmp
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from .camera.tracked import CameraTrack, load_track
from .errors import HoofprintError, NoHorseError
from .notices import cut_notice, notices_for
from .progress import Progress, silent
from .result import Evidence, Result
from .result_file import load_result
from .settings import Settings
from .varen import load_varen
from .video import Video, check_appearance_frames, open_video
from .video.shots import THUMBNAIL_PX, find_shots

STAGES = {
    "Reading the footage": 0.06,
    "Finding the horse": 0.67,
    "Following the camera": 0.01,
    "Fitting the horse": 0.18,
    "Painting the coat": 0.08,
}
"""Each stage's label, in order, and its rough share of the time. The surroundings take as long as all these."""
STRAY_SHOT_S = 0.5
"""A shorter shot is reconstructed only if no longer one shows a horse."""


def reconstruct(
    path: Path, settings: Settings = Settings(), progress: Progress = silent
) -> tuple[Result, dict[str, float]]:
    """Reconstruct one horse from a video, a photo or a folder of pictures. Also returns the seconds per stage."""
    seconds: dict[str, float] = {}
    with timed("Reading the footage", seconds, progress):
        video = open_video(path, settings.frames, settings.capture_fps)
        _check_against_footage(settings, video)
        track = _load_camera(settings, video)
        of_body = load_varen(Path(settings.varen)).notices if settings.varen else ()  # a bad file is refused early
        known = load_result(Path(settings.same_horse)) if settings.same_horse else None
        shots = [video] if settings.ignore_cuts else _shots_of(video, progress)
        candidates = _candidates(shots, settings, track)
        # These take seconds to import, which a bad file should not wait for.
        from .avatar import make_avatar
        from .camera.solve import solve_camera
        from .correction.overrides import check_overrides, overridden
        from .devices import check_device, chosen_device
        from .hair.fit import fit_hair
        from .motion.solve import solve_motion, solve_take

        check_device(settings.device, path)
        check_overrides(video.footage, settings)
    with timed("Finding the horse", seconds, progress):
        video, evidence = _first_with_a_horse(candidates, settings, progress)
        _check_against_footage(settings, video)
        evidence, *_, unused = overridden(evidence, video.footage, settings)
    with timed("Following the camera", seconds, progress):
        camera_path = (
            track.path_for(video.footage) if track else solve_camera(video, evidence, settings.focal_mm, progress)
        )
    with timed("Fitting the horse", seconds, progress):
        if known:
            horse, motion, camera = solve_take(known.horse, video.footage, evidence, camera_path, progress)
        else:
            horse, motion, camera = solve_motion(video.footage, evidence, camera_path, settings, progress)
        result = fit_hair(Result(video.footage, evidence, horse, motion, camera, avatar=None), video, not known)
    if settings.avatar and known and known.avatar:
        result = replace(result, avatar=known.avatar)
    elif settings.avatar:
        with timed("Painting the coat", seconds, progress):
            avatar = make_avatar(video, result, settings.appearance_frames, progress, chosen_device(settings.device))
            result = replace(result, avatar=avatar)
    if settings.surroundings:
        from .surroundings.build import STAGE, make_surroundings

        with timed(STAGE, seconds, progress):
            device = chosen_device(settings.device)
            surroundings = make_surroundings(video, result, settings.appearance_frames, progress, device)
            result = replace(result, surroundings=surroundings)
    cuts = [cut_notice([shot.footage for shot in shots], video.footage)] if len(shots) > 1 else []
    guesses = [track.notice] if track and track.notice else []
    return replace(result, notices=(*of_body, *cuts, *guesses, *unused, *notices_for(result, settings))), seconds


@contextmanager
def timed(stage: str, seconds: dict[str, float], progress: Progress) -> Iterator[None]:
    """Announce a stage's start and end, and note in `seconds` how long it took."""
    start = time.perf_counter()
    progress(stage, 0, 1)
    yield
    progress(stage, 1, 1)
    seconds[stage] = time.perf_counter() - start


def _load_camera(settings: Settings, video: Video) -> CameraTrack | None:
    if not (camera := settings.camera or settings.beside):
        return None
    if settings.beside:
        theirs, ours = Path(load_result(Path(camera)).footage.path), Path(video.footage.path)
        if theirs.exists() and not (theirs.samefile(ours) or filecmp.cmp(theirs, ours)):
            raise HoofprintError(f"The other horse is in {theirs}, not in {ours}. Give the same footage with --beside.")
    return load_track(Path(camera), video.whole().footage, settings.camera_start, settings.focal_mm)


def _shots_of(video: Video, progress: Progress) -> list[Video]:
    def pictures() -> Iterator[np.ndarray]:
        for row, picture in enumerate(video.pictures(longest_side=4 * THUMBNAIL_PX)):
            progress("Reading the footage", row, len(video.footage.times_s))
            yield picture

    return [video.part(rows) for rows in find_shots(pictures(), video.footage.fps)]


def _candidates(shots: list[Video], settings: Settings, track: CameraTrack | None) -> list[Video]:
    """The shots that may be reconstructed, in the order in which to try them."""
    if settings.horse:
        path, frame = shots[0].footage.path, settings.horse[2]
        shots = [shot for shot in shots if shot.rows_of(slice(frame, frame + 1))]
        if not shots:
            raise HoofprintError(f"{path}: the point in frame {frame} lies between two shots. Choose another frame.")
    shots = sorted(shots, key=lambda shot: len(shot.footage.times_s) < STRAY_SHOT_S * shot.footage.fps)
    if track:
        shots = [shot for shot in shots if track.covers(shot.footage)] or shots
        track.check_covers(shots[0].footage)
    return shots


def _first_with_a_horse(shots: list[Video], settings: Settings, progress: Progress) -> tuple[Video, Evidence]:
    from .perception.tracking import gather_evidence

    for shot in shots[:-1]:
        with suppress(NoHorseError):
            return shot, gather_evidence(shot, settings, progress)
    return shots[-1], gather_evidence(shots[-1], settings, progress)


def _check_against_footage(settings: Settings, video: Video) -> None:
    footage, opened = video.footage, video.footage.frame_range
    if settings.horse:
        x, y, frame = settings.horse
        if x > footage.width or y > footage.height:
            raise HoofprintError(
                f"{footage.path} is {footage.width}x{footage.height}, so the point {x:g},{y:g} lies outside it. "
                "Give a point on the horse, in pixels from the top left."
            )
        if not 0 <= frame - footage.first_frame < len(footage.times_s):
            raise HoofprintError(
                f"{footage.path}: the point on the horse is in frame {frame}. Give one in frames {opened}."
            )
    if settings.avatar or settings.surroundings:
        check_appearance_frames(video, settings.appearance_frames)
