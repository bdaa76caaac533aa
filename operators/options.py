# pyright: reportInvalidTypeForm=false
"""What the panel asks for, kept with each scene as `scene.hoofprint`."""

from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..core.settings import CAPTURE_RATES_FPS, FOCAL_LENGTHS_MM, WITHERS_HEIGHTS_M, Settings
from ..scene.roles import active_horse, horses_in
from . import api

NOT_ANIMATED, MAY_BE_RELATIVE = set(), {"PATH_SUPPORTS_BLEND_RELATIVE"}


class HoofprintOptions(bpy.types.PropertyGroup):
    footage: bpy.props.StringProperty(
        name="Footage",
        description="A video, a photo, or a folder of numbered pictures",
        subtype="FILE_PATH",
        options=MAY_BE_RELATIVE,
        update=lambda options, context: options.forget_the_horse(),
    )
    use_horse: bpy.props.BoolProperty(
        name="Chosen Horse", description="Follow the horse at a point, not the most prominent", options=NOT_ANIMATED
    )
    horse_point: bpy.props.FloatVectorProperty(
        name="Point",
        description="On the horse, in pixels from the top left",
        size=2,
        min=0,
        precision=0,
        options=NOT_ANIMATED,
    )
    horse_frame: bpy.props.IntProperty(
        name="Frame",
        description="Of that point. The footage's first frame is 1",
        default=1,
        min=1,
        options=NOT_ANIMATED,
    )
    withers_height: bpy.props.FloatProperty(
        name="Withers Height",
        description="The horse's height at the base of the neck. It sets the scale",
        default=Settings.withers_height,
        min=WITHERS_HEIGHTS_M[0],
        max=WITHERS_HEIGHTS_M[1],
        unit="LENGTH",
        options=NOT_ANIMATED,
    )
    use_lens: bpy.props.BoolProperty(
        name="Known Lens", description="Give the focal length. Otherwise it is estimated", options=NOT_ANIMATED
    )
    focal_mm: bpy.props.FloatProperty(
        name="Focal Length",
        description="Full-frame equivalent: for a 36 mm sensor along the picture's longer side",
        default=28.0,
        min=FOCAL_LENGTHS_MM[0],
        max=FOCAL_LENGTHS_MM[1],
        unit="CAMERA",
        options=NOT_ANIMATED,
    )
    camera: bpy.props.PointerProperty(
        name="Tracked Camera",
        description="A camera that is already matched to the footage. The horse stands on its world's floor, at Z = 0",
        type=bpy.types.Object,
        poll=lambda options, candidate: candidate.type == "CAMERA",
    )
    relation: bpy.props.EnumProperty(
        name="Add As",
        items=[
            ("NEW", "New Horse", "A horse, a world and a camera of its own"),
            ("TAKE", "Another Take Of", "Other footage of a horse of this scene, as a new action on its rig"),
            ("BESIDE", "Second Horse Beside", "Another horse in the same footage, in the same world"),
        ],
        options=NOT_ANIMATED,
    )
    related: bpy.props.PointerProperty(
        name="Horse",
        description="The horse of this scene. The active one by default",
        type=bpy.types.Collection,
        poll=lambda options, candidate: candidate in horses_in(options.id_data),
    )
    use_capture_fps: bpy.props.BoolProperty(
        name="Slow Motion", description="The footage was filmed at another rate than it plays at", options=NOT_ANIMATED
    )
    capture_fps: bpy.props.FloatProperty(
        name="Capture Rate",
        description="Frames a second at which it was filmed",
        default=120.0,
        min=CAPTURE_RATES_FPS[0],
        max=CAPTURE_RATES_FPS[1],
        options=NOT_ANIMATED,
    )
    ignore_cuts: bpy.props.BoolProperty(
        name="Ignore Cuts", description="Take all the frames as one shot", options=NOT_ANIMATED
    )
    use_range: bpy.props.BoolProperty(
        name="Frame Range", description="Reconstruct only a part of the footage", options=NOT_ANIMATED
    )
    first_frame: bpy.props.IntProperty(
        name="First", description="The footage's first frame is 1", default=1, min=1, options=NOT_ANIMATED
    )
    last_frame: bpy.props.IntProperty(
        name="Last", description="The last frame to reconstruct", default=100, min=1, options=NOT_ANIMATED
    )
    avatar: bpy.props.BoolProperty(
        name="Avatar",
        description="Paint the coat from the footage, as a texture and as Gaussian splats",
        default=Settings.avatar,
        options=NOT_ANIMATED,
    )
    surroundings: bpy.props.BoolProperty(
        name="Surroundings",
        description="Also reconstruct the rest of the shot: ground, fences, trees, rider and handler",
        options=NOT_ANIMATED,
    )
    start_frame: bpy.props.IntProperty(
        name="Start Frame",
        description="The scene frame of the horse's first pose. With a tracked camera, of the footage's first frame",
        default=1,
        options=NOT_ANIMATED,
    )
    match_scene: bpy.props.BoolProperty(
        name="Match Scene to Footage",
        description="Give the scene the footage's frame rate, size, range and colours, and the solved camera",
        options=NOT_ANIMATED,
    )
    results_folder: bpy.props.StringProperty(
        name="Results",
        description="Where result files are kept. If empty, in Hoofprint beside the .blend file, "
        "or in your home folder while the file is unsaved",
        subtype="DIR_PATH",
        options=MAY_BE_RELATIVE,
    )

    def request(self) -> tuple[Path, Settings, Path | None, bpy.types.Object | None, int]:
        """The arguments of `api.reconstruct`."""
        varen = api.varen_folder()
        settings = Settings(
            frames=self.frames(),
            horse=(self.horse_point[0], self.horse_point[1], self.horse_frame - 1) if self.use_horse else None,
            withers_height=self.withers_height,
            focal_mm=self.focal_mm if self.use_lens else None,
            avatar=self.avatar,
            capture_fps=self.capture_fps if self.use_capture_fps else None,
            varen=str(varen) if varen else None,
            ignore_cuts=self.ignore_cuts,
            surroundings=self.surroundings and not self.related_horse(),
        )
        folder = _path(self.results_folder) if self.results_folder else None
        return self.footage_path(), settings, folder, self.camera, self.start_frame

    def forget_the_horse(self) -> None:
        """What was said of other footage."""
        self.use_horse, self.relation = False, "NEW" if self.relation == "BESIDE" else self.relation

    def related_horse(self) -> bpy.types.Collection | None:
        """The horse that the next one is a take of, or stands beside."""
        if self.relation == "NEW":
            return None
        return self.related if self.related in horses_in(self.id_data) else active_horse(bpy.context)

    def footage_path(self) -> Path:
        if not self.footage:
            raise HoofprintError("There is no footage. Choose a video, a photo or a folder of numbered pictures.")
        return _path(self.footage)

    def frames(self) -> slice | None:
        return slice(self.first_frame - 1, self.last_frame) if self.use_range else None


def _path(blender_path: str) -> Path:
    return Path(bpy.path.abspath(blender_path))
