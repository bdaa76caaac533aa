"""`hoofprint reconstruct` and `hoofprint demo`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import Positional, arg

from ..core.errors import HoofprintError
from ..core.settings import Settings, parse_frames, parse_horse
from .common import FAILED, AppearanceFrames, Device, Folder, Frames, Landmarks, Masks, MasksStart

DEMO_CLIP = Path(__file__).parents[1] / "demo" / "horse.mp4"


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
    same_horse: Annotated[str | None, arg(metavar="RESULT", help_behavior_hint="(default: a new horse)")] = None
    """An earlier result of this horse. It keeps that shape, height and coat, and the scene holds both takes."""
    beside: Annotated[str | None, arg(metavar="RESULT", help_behavior_hint="(default: alone)")] = None
    """An earlier result of another horse in this footage. They share its world, and the scene holds both."""
    masks: Masks = None
    """Your roto of the horse: a folder of numbered pictures, or a video."""
    masks_start: MasksStart = None
    """The masks' number for the footage's first frame."""
    landmarks: Landmarks = None
    """Your landmarks, as DeepLabCut writes them."""
    ignore_cuts: bool = False
    """Take all the frames as one shot."""
    no_avatar: bool = False
    """Skip the texture and the splats."""
    surroundings: bool = False
    """Also reconstruct the rest of the shot: ground, fences, trees, rider and handler."""
    appearance_frames: AppearanceFrames = None
    """Frames whose pixels may colour the avatar and the surroundings."""
    device: Device = None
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
            same_horse=self.same_horse,
            beside=self.beside,
            masks=self.masks,
            masks_start=self.masks_start,
            landmarks=self.landmarks,
            surroundings=self.surroundings,
        )

    def run(self) -> int:
        from ..console import run_jobs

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
