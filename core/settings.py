"""What a user can ask of a reconstruction. Standard library only: Blender imports it."""

from dataclasses import dataclass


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
    """Frames whose pixels may colour the avatar, counted from the video's start. All by default."""
    device: str | None = None
    """A torch device. CUDA where there is one, by default."""
