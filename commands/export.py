"""`hoofprint export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import arg

from ..core.settings import parse_frames
from .common import SceneFile, attempt


@dataclass(frozen=True)
class Export:
    """Write the splats of a saved scene as 3D Gaussian Splatting files, posed and shaded."""

    scene: SceneFile
    """A scene with one horse or more."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT.ply")]
    """The file. Several frames become OUT_0001.ply and so on, by their numbers in the scene."""
    frames: Annotated[str | None, arg(metavar="A:B[:STEP]", help_behavior_hint="(default: the current one)")] = None
    """Frames to export, from 0 and without B."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        frames = None if self.frames is None else parse_frames(self.frames)
        from ..scene.export import export_file

        return attempt(self.scene, lambda: export_file(self.scene, self.output, frames, self.overwrite))
