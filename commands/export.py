"""`hoofprint export`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import arg

from ..core.settings import parse_frames
from .common import HorseName, SceneFile, attempt


@dataclass(frozen=True)
class Export:
    """Write the animated horse of a saved scene for a game engine or another program, or write its splats."""

    scene: SceneFile
    """A scene with one horse or more."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT")]
    """Its suffix sets the format: .glb .gltf .fbx .bvh .usd .usdc .usda .usdz .abc .blend, or .ply for the splats."""
    in_place: bool = False
    """Without the travel, facing one way."""
    loop: bool = False
    """The best stride, closed so that it repeats."""
    fps: Annotated[float | None, arg(metavar="FPS", help_behavior_hint="(default: the footage's)")] = None
    """The rate of the keys. The horse keeps its speed."""
    lock_hooves: bool = False
    """Hold planted hooves still."""
    camera: bool = False
    """With the camera that filmed the playing take, and that take alone."""
    takes: Annotated[tuple[Path, ...], arg(metavar="RESULT...", help_behavior_hint="")] = ()
    """Result files of the same horse, as more animations in a .glb, .gltf, .fbx or .blend file."""
    action: Annotated[str | None, arg(metavar="NAME", help_behavior_hint="(default: all that fit)")] = None
    """One action to export alone."""
    ik: bool = False
    """For .blend: add IK hooves."""
    thin: Annotated[float | None, arg(metavar="MM", help_behavior_hint="(default: a key on each frame)")] = None
    """For .blend: as few keys as keep every bone's tip this near its place."""
    frames: Annotated[str | None, arg(metavar="A:B[:STEP]", help_behavior_hint="(default: all; .ply: current)")] = None
    """Frames to export, from 0 and without B. Splats become OUT_0001.ply and so on, and may have a step."""
    only: Annotated[
        Literal["horse", "surroundings", "static"] | None,
        arg(metavar="{horse,surroundings,static}", help_behavior_hint="(default: all)"),
    ] = None
    """For .ply: the horse's splats alone, its surroundings, or what stands still in those."""
    horse: HorseName = None
    """Which horse. By default .ply takes all."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        frames = None if self.frames is None else parse_frames(self.frames)
        from ..scene.export import Choices, export_file

        choices = Choices(
            self.in_place,
            self.loop,
            self.lock_hooves,
            self.fps,
            self.camera,
            self.action,
            self.ik,
            self.thin,
            self.only,
        )
        arguments = self.scene, self.output, frames, self.overwrite, choices, self.horse, self.takes
        return attempt(self.scene, lambda: export_file(*arguments))
