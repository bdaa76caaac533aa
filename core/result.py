"""A finished reconstruction as plain arrays. Standard library and numpy only: Blender imports it.

The world is in metres with Z up and the floor at z = 0. Quaternions are wxyz. Pixel coordinates are
continuous and upright, from the picture's top left corner, so the first pixel's centre is (0.5, 0.5).
Per-frame arrays have one row for each reconstructed frame; row 0 is video frame `Footage.first_frame`.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

Record = TypeVar("Record", bound=Any)


@dataclass(frozen=True)
class Footage:
    path: str
    kind: str
    """"video", "photo" or "sequence"."""
    width: int
    height: int
    fps: float
    first_frame: int
    times_s: np.ndarray
    """[frames] From the video's timestamps: phone clips are unevenly spaced."""
    pixel_aspect: float = 1.0
    """A stored pixel's upright width over its height. `width` counts square pixels."""
    exif_orientation: int = 1
    """How a photo is stored. Blender does not read that tag."""
    capture_fps: float | None = None
    """The rate at which it was filmed, where that is not the rate at which it plays."""

    @property
    def slowdown(self) -> float:
        """Seconds of playing for each true second."""
        return self.capture_fps / self.fps if self.capture_fps else 1.0

    @property
    def true_times_s(self) -> np.ndarray:
        """[frames] When each was filmed, from the footage's start."""
        return self.times_s / self.slowdown

    @property
    def frame_range(self) -> str:
        """As `--frames` takes it."""
        return f"{self.first_frame}:{self.first_frame + len(self.times_s)}"


@dataclass(frozen=True)
class Evidence:
    """What perception saw of the chosen horse."""

    presence: np.ndarray
    """[frames] 0 to 1; 0 where the horse was not found."""
    crops: np.ndarray
    """[frames, 3] Left, top and side in pixels of the square that was looked at. It may overhang the picture."""
    landmarks: np.ndarray
    """[frames, landmarks, 2] Pixels."""
    landmark_confidence: np.ndarray
    """[frames, landmarks] 0 to 1."""
    landmark_depths: np.ndarray
    """[frames, landmarks] Distance behind the horse's centre, in withers heights."""
    side_odds: np.ndarray
    """[frames, landmarks] Log odds that a left and right pair is the right way round; 0 where its points coincide."""
    headings: np.ndarray
    """[frames, bins] Probability of each heading, anticlockwise from facing the picture's right."""
    masks: np.ndarray
    """[frames, n, n] uint8 over each crop; 255 is certainly this horse, without rider or handler."""
    hidden: np.ndarray | None = None
    """Like `masks`; 255 where this horse certainly goes on behind a rider, a fence or another horse."""


@dataclass(frozen=True)
class Strands:
    """Chains of bones that carry the hair, and the skin that they lie on. At rest, like `Horse`."""

    names: np.ndarray
    """[strands]"""
    points: np.ndarray
    """[strands, bones + 1, 3] From root to tip."""
    parents: np.ndarray
    """[strands] The joint that each hangs from."""
    root_weights: np.ndarray
    """[strands, joints] Of the skin at each root."""
    stiffness: np.ndarray
    """[strands] The square of the radians a second at which it would spring back without gravity."""
    drag: np.ndarray
    """[strands] Per metre: its acceleration in a cross wind, over the square of the wind's speed."""
    skin_points: np.ndarray
    """[samples, 3]"""
    skin_normals: np.ndarray
    """[samples, 3]"""
    skin_weights: np.ndarray
    """[samples, joints]"""


@dataclass(frozen=True)
class Hair:
    strands: Strands
    vertices: np.ndarray
    """[n] Those that the strands move."""
    weights: np.ndarray
    """[n, strands, bones] What these leave of 1 is shared among the joints, by `Horse.skin_weights`."""


@dataclass(frozen=True)
class Horse:
    """The shaped mesh and skeleton at rest: at the origin, facing +X, every joint frame parallel to the axes."""

    vertices: np.ndarray
    """[vertices, 3]"""
    faces: np.ndarray
    """[faces, 3]"""
    face_uvs: np.ndarray
    """[faces, 3, 2] v points up."""
    part: np.ndarray
    """[vertices] A `body.skeleton.Part`."""
    skin_joints: np.ndarray
    """[vertices, n]"""
    skin_weights: np.ndarray
    """[vertices, n]"""
    joints: np.ndarray
    """[joints, 3]"""
    joint_names: np.ndarray
    parents: np.ndarray
    """[joints] -1 for the pelvis."""
    landmark_names: np.ndarray
    """The 22 public landmarks."""
    landmark_vertices: np.ndarray
    """[22, 8] A landmark is the mean of its vertices, which may repeat."""
    pose_offsets: np.ndarray | None = None
    """[offsets, vertices, 3] Muscles: added at rest, by `Motion.offset_weights`, before skinning."""
    withers_vertex: int | None = None
    """Their top, where height is measured. In a file without it, that is the landmark."""
    hair: Hair | None = None
    """Without it, the hair follows the joints as the skin does."""
    stance_quats: np.ndarray | None = None
    """[joints, 4] For a body that rests in another pose than ours stands in: how each bone is turned from that."""

    @property
    def withers_height(self) -> float:
        landmark = self.landmark_vertices[self.landmark_names == "withers"][0, 0]
        return float(self.vertices[landmark if self.withers_vertex is None else self.withers_vertex, 2])


@dataclass(frozen=True)
class Motion:
    pelvis_positions: np.ndarray
    """[frames, 3] In the world."""
    quats_parent_joint: np.ndarray
    """[frames, joints, 4] Each joint's turn about its own position; the pelvis's is relative to the world."""
    confidence: np.ndarray
    """[frames] 0 to 1; 0 where the horse was not seen and the pose is filled in."""
    leg_confidence: np.ndarray | None = None
    """[frames, 4] Likewise for each of `body.skeleton.LEGS`."""
    contacts: np.ndarray | None = None
    """[frames, 4] True where a leg's hoof is planted."""
    offset_weights: np.ndarray | None = None
    """[frames, offsets] Of `Horse.pose_offsets`."""
    hair_quats: np.ndarray | None = None
    """[frames, strands, bones, 4] Like `quats_parent_joint`, for `Horse.hair`. Without them its bones are at rest."""
    hair_shifts: np.ndarray | None = None
    """[frames, strands, 3] In its parent's frame, the step that keeps each strand's root on the skin."""


@dataclass(frozen=True)
class Camera:
    """A pinhole with its principal point at the picture's centre. Its axes are x right, y down, z forward."""

    focal_px: np.ndarray
    """[frames]"""
    T_world_camera: np.ndarray
    """[frames, 4, 4]"""


@dataclass(frozen=True)
class Light:
    """What lit the horse, in the world and in the footage's linear colours. `core.avatar.light.shade` applies it."""

    towards_sun: np.ndarray
    """[3] A unit vector."""
    sun: np.ndarray
    """[3] The colour that it gives a white surface which faces it."""
    sky: np.ndarray
    """[3] Likewise, of the rest of the light on a surface that faces up."""
    ground: np.ndarray
    """[3] Likewise, on one that faces down."""
    gloss: np.ndarray
    """[4] How much the coat mirrors: the sun in a wide and in a narrow highlight, the sky, and all at its rim."""
    haze: np.ndarray
    """[3] What air and lens add to everything."""


@dataclass(frozen=True)
class Avatar:
    """The coat, as a texture and as Gaussians bound to the mesh's faces.

    The frame of a posed face with corners a, b, c has Z along (b - a) x (c - a) and X along b - a.
    """

    texture: np.ndarray
    """[n, n, 3] uint8 sRGB; row 0 is the top, v = 1. The albedo; where there is no `light`, the coat as filmed."""
    coat_seen: float
    """The share of the surface that the footage showed."""
    splat_faces: np.ndarray
    """[splats]"""
    splat_barycentrics: np.ndarray
    """[splats, 3]"""
    splat_offsets: np.ndarray
    """[splats, 3] Metres, in the face's frame."""
    splat_quats: np.ndarray
    """[splats, 4] In the face's frame."""
    splat_scales: np.ndarray
    """[splats, 3] Standard deviations in metres."""
    splat_colours: np.ndarray
    """[splats, 4] Linear RGB and opacity. Shaded by `light`, if there is one, they give the coat as filmed."""
    splat_albedos: np.ndarray | None = None
    """[splats, 3] Linear, for other lamps: without the highlights and shadows that `light` leaves unexplained."""
    light: Light | None = None
    bumps: np.ndarray | None = None
    """[vertices] Metres along the normal: muscles that the highlights gave away. They turn normals and move nothing."""


@dataclass(frozen=True)
class Splats:
    """Gaussians that are bound to no mesh."""

    means: np.ndarray
    """[splats, 3]"""
    quats: np.ndarray
    """[splats, 4]"""
    scales: np.ndarray
    """[splats, 3] Standard deviations in metres."""
    colours: np.ndarray
    """[splats, 4] Linear RGB and opacity."""
    confidence: np.ndarray
    """[splats] The chance that each is within a tenth of its distance from the camera of where it truly is."""


@dataclass(frozen=True)
class MovingSplats:
    """Each is a Gaussian over a short time, in which all its numbers change linearly from `first` to `last`."""

    rows: np.ndarray
    """[splats, 2] The rows of `first` and `last`. It shows from the one until just before the other."""
    first: Splats
    last: Splats


@dataclass(frozen=True)
class Surroundings:
    """All that the footage shows besides the horse. Beyond the first and last rows, it stays as it is in those."""

    static: Splats
    exposures: np.ndarray
    """[frames, 2, 3] The camera shows a static Gaussian's colour times the first, plus the second."""
    towards_sun: np.ndarray
    """[3] A unit vector."""
    shades: np.ndarray
    """[frames, 3] Before that, the factor on its colour if the horse stands between its mean and the sun."""
    rider: MovingSplats | None = None
    """With the saddle, where they would be on the horse at rest. `body.skeleton.SADDLE_JOINT` carries them."""
    others: MovingSplats | None = None
    """Whatever else moves: a handler, or other horses."""
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    footage: Footage
    evidence: Evidence
    horse: Horse
    motion: Motion
    camera: Camera
    avatar: Avatar | None
    notices: tuple[str, ...] = ()
    """What the user should know about this reconstruction, in plain sentences."""
    surroundings: Surroundings | None = None


def rows_of(record: Record, rows: slice | list[int] | np.ndarray) -> Record:
    """Some rows of a dataclass whose arrays are all equally long."""
    return replace(record, **{name: each[rows] for name, each in vars(record).items() if each is not None})
