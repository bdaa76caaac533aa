"""What a user can ask of a reconstruction. Standard library only: Blender imports it."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass
from math import isfinite

from .errors import HoofprintError

WITHERS_HEIGHTS_M = (0.3, 2.5)
FOCAL_LENGTHS_MM = (5.0, 2000.0)
CAPTURE_RATES_FPS = (1.0, 10000.0)
EARLIER_RESULTS = ("same_horse", "beside")
"""The settings that name one."""
Move = tuple[float, float, float]
"""Of a camera, in metres: to its right, up in its picture, and forwards."""
UNMOVED = 0.0, 0.0, 0.0


@dataclass(frozen=True)
class Settings:
    frames: slice | None = None
    """Frames to reconstruct, counted from the video's start. All by default."""
    horse: tuple[float, float, int] | None = None
    """Upright pixel x, y and the frame of a point on the horse to follow. The most prominent by default."""
    withers_height: float = 1.6
    """Metres. Sets the scale of the scene."""
    focal_mm: float | None = None
    """Focal length for a 36 mm sensor along the picture's longer side. Estimated by default."""
    avatar: bool = True
    """Whether to make the texture and the splats."""
    appearance_frames: slice | None = None
    """Frames whose pixels may colour the avatar and the surroundings, from the video's start. All by default."""
    device: str | None = None
    """A torch device. CUDA where there is one, by default."""
    capture_fps: float | None = None
    """The rate at which slow motion was filmed. The rate at which it plays, by default."""
    camera: str | None = None
    """A file with the camera that filmed the footage, which then fixes the world. Solved by default."""
    camera_start: int | None = None
    """That camera's number for the footage's first frame. 1 by default, or its own first if it counts otherwise."""
    varen: str | None = None
    """A folder with the user's licensed VAREN files. Hoofprint's own horse by default."""
    ignore_cuts: bool = False
    """Whether to take all the frames as one shot."""
    same_horse: str | None = None
    """A result file of this horse in other footage, whose shape, height and coat it then has."""
    beside: str | None = None
    """A result file of another horse in this footage, whose world and camera it then shares."""
    masks: str | None = None
    """The user's roto of the horse: a folder of numbered pictures, or a video."""
    masks_start: int | None = None
    """Their number for the footage's first frame. By default their lowest, if that is 0 or no frame lacks one."""
    landmarks: str | None = None
    """A CSV file of DeepLabCut's."""
    surroundings: bool = False
    """Whether to reconstruct all that the footage shows besides the horse."""

    def __post_init__(self) -> None:
        _check_within("The withers height", self.withers_height, WITHERS_HEIGHTS_M, "m")
        if self.focal_mm is not None:
            _check_within("The focal length", self.focal_mm, FOCAL_LENGTHS_MM, "mm")
        if self.capture_fps is not None:
            _check_within("The capture rate", self.capture_fps, CAPTURE_RATES_FPS, "fps")
        if self.camera_start is not None and not self.camera:
            raise HoofprintError("There is a camera start but no camera. Give the tracked camera with --camera.")
        if self.beside and self.camera:
            raise HoofprintError(f"{self.beside} brings its own camera. Give either --beside or --camera.")
        if self.beside and not self.horse:
            raise HoofprintError("It is not known which horse is the second. Give a point on it with --horse.")
        if self.masks_start is not None and not self.masks:
            raise HoofprintError("There is a masks start but no masks. Give them with --masks.")
        if self.frames and self.frames.step not in (None, 1):
            raise HoofprintError(f"Frames {format_frames(self.frames)} have a step, but motion needs all. Give A:B.")
        if self.appearance_frames and self.appearance_frames.step is not None and self.appearance_frames.step < 1:
            raise HoofprintError(f"Appearance frames {format_frames(self.appearance_frames)} need a step of 1 or more.")
        if self.horse and not all(isfinite(number) and number >= 0 for number in self.horse):
            raise HoofprintError("The point on the horse counts from the top left and from frame 0: none is negative.")
        if self.device is not None and not re.fullmatch(r"cpu|cuda(:\d+)?", self.device):
            raise HoofprintError(f"{self.device!r} is not a device. Give cpu, cuda or cuda:N.")

    def paths(self) -> dict[str, str]:
        """Those that are set and name a file or a folder."""
        names = ("camera", "varen", "masks", "landmarks", *EARLIER_RESULTS)
        return {name: path for name in names if (path := getattr(self, name))}

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=format_frames)

    @classmethod
    def from_json(cls, text: str) -> "Settings":
        values = json.loads(text)
        parsers = {"frames": parse_frames, "appearance_frames": parse_frames, "horse": tuple}
        return cls(**values | {name: parse(values[name]) for name, parse in parsers.items() if values.get(name)})


def parse_frames(text: str) -> slice:
    """Read "A:B[:STEP]" as Python reads a slice: from 0, without B, and any part may be left out."""
    match = re.fullmatch(r"(-?\d+)?:(-?\d+)?(?::(-?\d+)?)?", text.strip())
    if not match:
        raise HoofprintError(f"{text!r} is not a range of frames. Give A:B, such as 0:100 for the first hundred.")
    return slice(*(None if part is None else int(part) for part in match.groups()))


def format_frames(frames: slice) -> str:
    parts = (frames.start, frames.stop) if frames.step is None else (frames.start, frames.stop, frames.step)
    return ":".join("" if part is None else str(part) for part in parts)


def parse_horse(text: str, default_frame: int = 0) -> tuple[float, float, int]:
    """Read "X,Y[,FRAME]"."""
    try:
        x, y, frame = text.split(",") if text.count(",") == 2 else (*text.split(","), default_frame)
        return float(x), float(y), int(frame)
    except ValueError:
        raise HoofprintError(f"{text!r} is not a point on a horse. Give X,Y or X,Y,FRAME, such as 640,360.") from None


def parse_move(text: str) -> Move:
    """Read "RIGHT,UP,FORWARD"."""
    with suppress(ValueError):
        right, up, forward = map(float, text.split(","))
        if isfinite(right + up + forward):
            return right, up, forward
    raise HoofprintError(f"{text!r} is not a move. Give metres as RIGHT,UP,FORWARD, such as 1,0,0.")


def _check_within(name: str, value: float, limits: tuple[float, float], unit: str) -> None:
    if not limits[0] <= value <= limits[1]:
        raise HoofprintError(f"{name} is {value:g} {unit}. Give one from {limits[0]:g} to {limits[1]:g} {unit}.")
