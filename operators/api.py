"""The functions behind the buttons, for scripts too.

result_file = finish(reconstruct(Path("clip.mp4"), Settings(withers_height=1.5)))
horse = import_result(result_file, bpy.context.scene)
"""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from itertools import count
from pathlib import Path

import bpy
import numpy as np

from ..core.camera.tracked import handed_over, needs_blender
from ..core.errors import HoofprintError
from ..core.result import Footage
from ..core.result_file import RESULT_SUFFIX, load_result
from ..core.settings import Settings
from ..scene.build import add_horse
from ..scene.tracked_camera import read_track, track_of
from ..worker.client import Worker
from ..worker.environment import Environment
from ..worker.task import Task, finish

__all__ = ["Settings", "describe", "finish", "import_result", "is_set_up", "reconstruct", "set_up", "stop_worker"]

ADD_ON = __name__.removesuffix(".operators.api")
RESULT_FILE = "hoofprint_result"
"""The custom property in which a horse's collection names its result file."""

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
    paths = {name: os.path.abspath(path) for name in ("camera", "varen") if (path := getattr(settings, name))}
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


def default_folder() -> Path:
    """`Hoofprint` beside the .blend file, or in the home folder while the file is unsaved."""
    return (Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()) / "Hoofprint"


def stop_worker() -> None:
    """Free the worker's memory. The next job starts another."""
    if _worker:
        _worker.stop()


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
