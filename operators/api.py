"""The functions behind the buttons, for scripts too.

result_file = finish(reconstruct(Path("clip.mp4"), Settings(withers_height=1.5)))
horse = import_result(result_file, bpy.context.scene)
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy
import numpy as np

from ..core.camera.tracked import handed_over, needs_blender
from ..core.errors import HoofprintError
from ..core.result import Footage
from ..core.result_file import RESULT_SUFFIX, load_result
from ..core.settings import Settings
from ..scene.actions import switch_to
from ..scene.build import add_beside, add_horse
from ..scene.corrections import corrections_of
from ..scene.corrections.applying import apply_solved
from ..scene.footage import footage_path
from ..scene.roles import RESULT_FILE
from ..scene.solves import Solve, solve_of
from ..scene.surroundings.build import check_whole, set_surroundings
from ..scene.takes import add_take
from ..scene.tracked_camera import read_track, track_of
from ..worker.client import Worker
from ..worker.environment import Environment
from ..worker.task import Task, finish

__all__ = [
    "Settings",
    "describe",
    "finish",
    "import_beside",
    "import_result",
    "import_take",
    "is_set_up",
    "reconstruct",
    "reconstruct_beside",
    "reconstruct_surroundings",
    "reconstruct_take",
    "resolve",
    "set_up",
    "stop_worker",
]

ADD_ON = __name__.removesuffix(".operators.api")

_worker: Worker | None = None


def named_python() -> Path | None:
    """An existing Python for the worker, in place of the environment that Set Up installs."""
    if not ADD_ON.startswith("bl_ext."):  # installed by pip, so this Python has the libraries
        return Path(sys.executable)
    python = os.environ.get("HOOFPRINT_PYTHON") or bpy.context.preferences.addons[ADD_ON].preferences.python
    return Path(python) if python else None


def varen_folder() -> Path | None:
    """The folder of VAREN files that the preferences name."""
    add_on = bpy.context.preferences.addons.get(ADD_ON)
    return Path(bpy.path.abspath(add_on.preferences.varen)) if add_on and add_on.preferences.varen else None


def is_set_up() -> bool:
    return bool(named_python()) or _environment().ready


def set_up() -> Task[None]:
    """Install the worker's libraries, unless a Python is named, and download the backbone."""
    if not bpy.app.online_access:
        raise HoofprintError(
            "The set-up downloads libraries, but Blender is offline. "
            "Allow Online Access in Preferences > System, or start Blender with --online-mode."
        )
    stop_worker()
    worker = _current_worker()
    yield from worker.prepare() if named_python() else _environment().set_up(worker)


def describe(footage: Path, frames: slice | None = None, whole: bool = False) -> Task[Footage]:
    """The upright size and the timing of some frames of the footage, or of the `whole`, as the worker reads them."""
    fields = yield from ready_worker().describe(footage.absolute(), frames, whole)
    return Footage(times_s=np.array(fields.pop("times_s")), **fields)


def reconstruct(
    footage: Path,
    settings: Settings = Settings(),
    folder: Path | None = None,
    tracked: bpy.types.Object | None = None,
    start_frame: int = 1,
) -> Task[Path]:
    """Reconstruct a horse in the worker. Returns a new result file in `folder`, or in `default_folder()`.

    `tracked` is a camera of the current scene that fixes the world, with the footage's first frame at `start_frame`.
    """
    result_file = _unused_path((folder or default_folder()).absolute(), footage.stem)
    paths = {name: os.path.abspath(path) for name, path in settings.paths().items()}
    settings, track, scene = replace(settings, **paths), None, bpy.context.scene
    if tracked:
        track = track_of(tracked, scene, (yield from describe(footage, settings.frames, whole=True)), start_frame)
    elif needs_blender(settings.camera):
        whole = yield from describe(footage, settings.frames, whole=True)
        track = read_track(Path(settings.camera), whole, settings.camera_start)
    with handed_over(track, settings) if track else nullcontext(settings) as readable:
        yield from ready_worker().reconstruct(footage.absolute(), readable, result_file)
    return result_file


def import_result(
    result_file: Path,
    scene: bpy.types.Scene,
    start_frame: int = 1,
    match_scene: bool = False,
    tracked: bpy.types.Object | None = None,
) -> bpy.types.Collection:
    """Add the horse of a result file to a scene, as `scene.build.add_horse` does.

    With the `tracked` camera that it was made with, `start_frame` is the footage's first frame, not the first pose.
    """
    result = load_result(result_file)
    first_pose = start_frame + result.footage.first_frame if tracked else start_frame
    horse = add_horse(result, scene, first_pose, match_scene, tracked=tracked)
    horse[RESULT_FILE] = str(result_file.absolute())
    return horse


def reconstruct_take(
    horse: bpy.types.Collection, footage: Path, settings: Settings, folder: Path | None = None
) -> Task[Path]:
    """`reconstruct` other footage of a horse of the scene. `import_take` comes next."""
    with _file_of(horse) as earlier:
        settings = replace(settings, same_horse=str(earlier), avatar=False, surroundings=False)
        return (yield from reconstruct(footage, settings, folder))


def reconstruct_beside(
    other: bpy.types.Collection, footage: Path, settings: Settings, folder: Path | None = None
) -> Task[Path]:
    """`reconstruct` a second horse in the footage and the world of one of the scene. `import_beside` comes next."""
    with _file_of(other) as earlier:
        return (yield from reconstruct(footage, replace(settings, beside=str(earlier)), folder))


def import_take(result_file: Path, horse: bpy.types.Collection, start_frame: int | None = None) -> bpy.types.Action:
    action = add_take(horse, load_result(result_file), start_frame=start_frame)
    switch_to(horse, action)
    return action


def import_beside(result_file: Path, other: bpy.types.Collection) -> bpy.types.Collection:
    horse = add_beside(other, load_result(result_file), bpy.context.scene)
    horse[RESULT_FILE] = str(result_file.absolute())
    return horse


def resolve(horse: bpy.types.Collection) -> Task[int]:
    """Solve the take that the horse plays again, with its corrections, into its corrected action.

    Returns how many keys stayed as they were, because the user has changed them.
    """
    corrections, holder, name = corrections_of(horse), solve_of(horse).holder.name, horse.name
    with _file_of(horse) as raw:
        solved = raw.with_name(f"corrected{RESULT_SUFFIX}")
        yield from ready_worker().run(
            job="resolve", raw=str(raw), corrections=corrections.to_json(), result=str(solved)
        )
        content = solved.read_bytes()
    return apply_solved(*_found_again(name, holder), corrections, content)


def reconstruct_surroundings(
    scene: bpy.types.Scene, horse: bpy.types.Collection, footage: Path | None = None, settings: Settings = Settings()
) -> Task[tuple[str, ...]]:
    """Give a horse the surroundings of the take that it plays, in place of any that it has. Returns their notices.

    `footage` is where that is now, if it has moved. Of the settings, the appearance frames and the device count.
    """
    check_whole(horse)
    solve, scene_name, name = solve_of(horse), scene.name, horse.name
    request, holder = {"footage": str(footage_path(solve, footage)), "settings": settings.to_json()}, solve.holder.name
    with _file_of(horse, corrected=True) as solved:
        whole = solved.with_name(f"surroundings{RESULT_SUFFIX}")
        yield from ready_worker().run(job="surroundings", solve=str(solved), result=str(whole), **request)
        surroundings = load_result(whole).surroundings
    assert surroundings
    horse, solve = _found_again(name, holder)
    if bpy.context.mode not in ("OBJECT", "POSE"):  # an undo step made while editing would not hold the new objects
        bpy.ops.object.mode_set(mode="OBJECT")
    set_surroundings(horse, surroundings, bpy.data.scenes.get(scene_name, bpy.context.scene), solve)
    return surroundings.notices


def default_folder() -> Path:
    """`Hoofprint` beside the .blend file, or in the home folder while the file is unsaved."""
    return (Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()) / "Hoofprint"


def stop_worker() -> None:
    """Free the worker's memory. The next job starts another."""
    if _worker:
        _worker.stop()


def _found_again(horse: str, holder: str) -> tuple[bpy.types.Collection, Solve]:
    """By their names, since an undo during a job renews all data."""
    if horse not in bpy.data.collections or holder not in bpy.data.texts:
        raise HoofprintError(f"{horse} was renamed or deleted while it was solved. Start again.")
    return bpy.data.collections[horse], Solve(bpy.data.texts[holder])


@contextmanager
def _file_of(horse: bpy.types.Collection, corrected: bool = False) -> Iterator[Path]:
    """The solve that the scene keeps, where the worker can read it."""
    with TemporaryDirectory(prefix="hoofprint-") as folder:
        path = Path(folder) / f"{bpy.path.clean_name(horse.name)}{RESULT_SUFFIX}"
        path.write_bytes(solve_of(horse).latest_bytes() if corrected else solve_of(horse).holder["raw"])
        yield path


def _environment() -> Environment:
    return Environment(Path(bpy.utils.extension_path_user(ADD_ON, path="worker", create=True)))


def ready_worker() -> Worker:
    if not is_set_up():
        raise HoofprintError("Hoofprint is not set up. Click Set Up in its panel, or run bpy.ops.hoofprint.set_up().")
    return _current_worker()


def _current_worker() -> Worker:
    global _worker
    python, online = named_python() or _environment().python, bpy.app.online_access
    if not _worker or (_worker.python, _worker.online) != (python, online):
        stop_worker()
        _worker = Worker(python, online)
    return _worker


def _unused_path(folder: Path, stem: str) -> Path:
    paths = (folder / f"{stem if number == 1 else f'{stem}-{number}'}{RESULT_SUFFIX}" for number in count(1))
    return next(path for path in paths if not os.path.exists(path))
