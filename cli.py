"""The `hoofprint` command. Heavy imports wait until a command runs, so that help is instant."""

import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NoReturn

import tyro
from tyro.conf import Positional, arg

from .core.errors import HoofprintError
from .core.settings import Settings, parse_frames, parse_horse

DEMO_CLIP = Path(__file__).with_name("demo") / "horse.mp4"
FAILED, MISUSED, INTERRUPTED = 1, 2, 130

Folder = Annotated[Path, arg(aliases=["-o"], metavar="DIR")]
Frames = Annotated[str | None, arg(metavar="A:B", help_behavior_hint="(default: all)")]


@dataclass(frozen=True)
class Reconstruct:
    """Reconstruct the horse in each input as a Blender scene, with a result file, a report and an overlay."""

    inputs: Annotated[Positional[list[Path]], arg(metavar="INPUT...")]
    """Videos, photos, or folders of numbered pictures."""
    output: Folder
    """The folder for the outputs."""
    frames: Frames = None
    """Frames to reconstruct, from 0 and without B."""
    horse: Annotated[str | None, arg(metavar="X,Y[,FRAME]", help_behavior_hint="(default: the most prominent)")] = None
    """A point on the horse to follow, in pixels from the top left."""
    withers_height: Annotated[float, arg(metavar="METRES")] = Settings.withers_height
    """The horse's height, which sets the scene's scale."""
    focal_mm: Annotated[float | None, arg(metavar="MM", help_behavior_hint="(default: estimated)")] = None
    """The lens's full-frame equivalent focal length."""
    capture_fps: Annotated[float | None, arg(metavar="FPS", help_behavior_hint="(default: as it plays)")] = None
    """The rate at which slow motion was filmed."""
    camera: Annotated[str | None, arg(metavar="FILE", help_behavior_hint="(default: solved)")] = None
    """A tracked camera, which fixes the world: .blend, .fbx, .abc, .usd, .glb, .chan or a Hoofprint result."""
    camera_start: Annotated[int | None, arg(metavar="FRAME", help_behavior_hint="(default: 1, or its first)")] = None
    """That camera's number for the footage's first frame."""
    varen: Annotated[str | None, arg(metavar="DIR", help_behavior_hint="(default: Hoofprint's own horse)")] = None
    """A folder with your licensed VAREN files, to use as the body."""
    ignore_cuts: bool = False
    """Take all the frames as one shot."""
    no_avatar: bool = False
    """Skip the texture and the splats."""
    appearance_frames: Annotated[str | None, arg(metavar="A:B[:STEP]", help_behavior_hint="(default: all)")] = None
    """Frames whose pixels may colour the avatar."""
    device: Annotated[str | None, arg(metavar="D", help_behavior_hint="(default: cuda, if there is one)")] = None
    """cpu, cuda or cuda:N."""

    def settings(self) -> Settings:
        frames = None if self.frames is None else parse_frames(self.frames)
        first_frame = max(frames.start or 0, 0) if frames else 0
        return Settings(
            frames=frames,
            horse=None if self.horse is None else parse_horse(self.horse, first_frame),
            withers_height=self.withers_height,
            focal_mm=self.focal_mm,
            avatar=not self.no_avatar,
            appearance_frames=None if self.appearance_frames is None else parse_frames(self.appearance_frames),
            device=self.device,
            capture_fps=self.capture_fps,
            camera=self.camera,
            camera_start=self.camera_start,
            varen=self.varen,
            ignore_cuts=self.ignore_cuts,
        )

    def run(self) -> int:
        from .console import run_jobs

        if not self.inputs:
            raise HoofprintError("There is no input. Name a video, a photo or a folder of numbered pictures.")
        return 0 if run_jobs(self.inputs, self.output, self.settings()) else FAILED


@dataclass(frozen=True)
class Demo:
    """Reconstruct the short clip that comes with Hoofprint, from its pixels alone."""

    output: Folder = Path("out")
    """The folder for the outputs."""
    frames: Frames = None
    """Frames to reconstruct, from 0 and without B."""

    def run(self) -> int:
        return Reconstruct([DEMO_CLIP], self.output, self.frames).run()


@dataclass(frozen=True)
class Export:
    """Write the splats of a saved scene as 3D Gaussian Splatting files, posed and shaded."""

    scene: Annotated[Positional[Path], arg(metavar="SCENE.blend")]
    """A scene with one horse or more."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT.ply")]
    """The file. Several frames become OUT_0001.ply and so on, by their numbers in the scene."""
    frames: Annotated[str | None, arg(metavar="A:B[:STEP]", help_behavior_hint="(default: the current one)")] = None
    """Frames to export, from 0 and without B."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        frames = None if self.frames is None else parse_frames(self.frames)
        from .scene.export import export_file

        try:
            print(*export_file(self.scene, self.output, frames, self.overwrite), sep="\n")
        except HoofprintError as error:
            print(f"Error: {error}", file=sys.stderr)
            return FAILED
        return 0


def run(arguments: Sequence[str]) -> int:
    """Run a command line in this process, and return its exit status."""
    command = tyro.cli(
        Reconstruct | Export | Demo,  # pyright: ignore[reportArgumentType]
        prog="hoofprint",
        description="Turn a video of a horse into a rigged, animated, textured horse in Blender.",
        args=arguments,
        config=(tyro.conf.FlagCreatePairsOff,),
    )
    try:
        return command.run()
    except HoofprintError as error:
        print(f"Error: {error}", file=sys.stderr)
        return MISUSED
    except KeyboardInterrupt:
        print("Stopped. The unfinished input left no files.", file=sys.stderr)
        return INTERRUPTED


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl+C
    status = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # bpy can hang while Python shuts down


if __name__ == "__main__":
    main()
