"""The files that a render becomes."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from ...core.errors import HoofprintError
from ..files import scene_frames
from ..timing import set_rate


class Format(NamedTuple):
    has_alpha: bool
    image: dict[str, Any]
    """Blender's image settings."""
    video: dict[str, Any] | None = None
    """Its FFmpeg settings."""


_VIDEO, _JPEG = {"file_format": "FFMPEG"}, Format(False, {"file_format": "JPEG", "quality": 92})
FORMATS = {
    ".mp4": Format(False, _VIDEO, {"format": "MPEG4", "codec": "H264", "constant_rate_factor": "PERC_LOSSLESS"}),
    ".mov": Format(True, _VIDEO, {"format": "QUICKTIME", "codec": "PRORES", "ffmpeg_prores_profile": "4444"}),
    ".webm": Format(True, _VIDEO, {"format": "WEBM", "codec": "WEBM", "constant_rate_factor": "PERC_LOSSLESS"}),
    ".png": Format(True, {"file_format": "PNG", "color_depth": "8"}),
    ".exr": Format(True, {"file_format": "OPEN_EXR", "color_depth": "16"}),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
}


def format_of(path: Path) -> Format:
    """A name without a suffix is a folder of PNG frames."""
    if found := FORMATS.get(path.suffix.lower() or ".png"):
        return found
    raise HoofprintError(
        f"{path} is of no format that Hoofprint renders. End its name in {', '.join(FORMATS)} or .blend, "
        "or give a folder with no dot in its name."
    )


def names_frames(path: Path) -> bool:
    """Whether it asks for numbered pictures, even of one frame."""
    return not path.suffix or "#" in path.stem


def is_one_picture(path: Path, frames: slice | None) -> bool:
    several = frames is not None and frames.step != 0 and len(range(2**20)[frames]) > 1
    return not (format_of(path).video or names_frames(path) or several)


def outputs_for(path: Path, scene: bpy.types.Scene, usual: range, frames: slice | None) -> tuple[list[int], list[Path]]:
    """The scene's frames to draw, and their files. Without `frames`, one picture is of the current frame."""
    single = is_one_picture(path, frames)
    numbers = [scene.frame_current] if single and not frames else chosen_frames(scene, usual, frames)
    return numbers, [path] if format_of(path).video or single else [numbered(path, frame) for frame in numbers]


def chosen_frames(scene: bpy.types.Scene, usual: range, frames: slice | None) -> list[int]:
    return list(usual) if frames is None else scene_frames(scene, frames, Path(bpy.data.filepath or scene.name))


def step_of(frames: slice | None) -> int:
    return (frames and frames.step) or 1


def numbered(path: Path, frame: int) -> Path:
    if not path.suffix:
        return path / f"{frame:04}.png"
    stem = path.stem if "#" in path.stem else f"{path.stem}_####"
    return path.with_stem(re.sub(r"#+(?=[^#]*$)", lambda marks: f"{frame:0{len(marks[0])}}", stem))


def write_as(scene: bpy.types.Scene, chosen: Format) -> None:
    render, settings = scene.render, scene.render.image_settings
    if bpy.app.version >= (5, 0):
        settings.media_type = "VIDEO" if chosen.video else "IMAGE"
    for owner, values in ((settings, chosen.image), (render.ffmpeg, chosen.video or {})):
        for name, value in values.items():
            setattr(owner, name, value)
    settings.color_mode = "RGBA" if chosen.has_alpha else "RGB"


def fit_to(scene: bpy.types.Scene, chosen: Format) -> None:
    """Video needs an even width and height."""
    if chosen.video:
        scene.render.resolution_x -= scene.render.resolution_x % 2
        scene.render.resolution_y -= scene.render.resolution_y % 2


def set_output(scene: bpy.types.Scene, path: Path | str) -> None:
    """Have Blender's own Render Animation write there. A name without a suffix is a folder of PNG frames."""
    chosen = format_of(Path(path))
    fit_to(scene, chosen)
    write_as(scene, chosen)
    scene.render.filepath = str(path) if Path(path).suffix else os.path.join(path, "")


def play_pictures(scene: bpy.types.Scene, pictures: list[Path], like: bpy.types.Scene, step: int) -> None:
    """Make an empty scene show, unchanged, every `step`th frame that `like` rendered."""
    for name in ("resolution_x", "resolution_y", "pixel_aspect_x", "pixel_aspect_y", "dither_intensity"):
        setattr(scene.render, name, getattr(like.render, name))
    set_rate(scene, like.render.fps / like.render.fps_base / step)
    scene.view_settings.view_transform, scene.frame_end = "Standard", len(pictures)
    strip = scene.sequence_editor_create().strips.new_image("Frames", str(pictures[0]), 1, 1)
    for picture in pictures[1:]:
        strip.elements.append(picture.name)
