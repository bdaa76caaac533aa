# pyright: reportInvalidTypeForm=false
"""What the panel asks for, kept with each scene as `scene.hoofprint`."""

from pathlib import Path

import bpy

from ..core.errors import HoofprintError
from ..core.settings import FOCAL_LENGTHS_MM, WITHERS_HEIGHTS_M, Settings

NOT_ANIMATED, MAY_BE_RELATIVE = set(), {"PATH_SUPPORTS_BLEND_RELATIVE"}


class HoofprintOptions(bpy.types.PropertyGroup):
    footage: bpy.props.StringProperty(
        name="Footage",
        description="A video, a photo, or a folder of numbered pictures",
        subtype="FILE_PATH",
        options=MAY_BE_RELATIVE,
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
    start_frame: bpy.props.IntProperty(
        name="Start Frame", description="The scene frame of the horse's first pose", default=1, options=NOT_ANIMATED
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

    def request(self) -> tuple[Path, Settings, Path | None]:
        """The arguments of `api.reconstruct`."""
        if not self.footage:
            raise HoofprintError("There is no footage. Choose a video, a photo or a folder of numbered pictures.")
        settings = Settings(
            frames=slice(self.first_frame - 1, self.last_frame) if self.use_range else None,
            withers_height=self.withers_height,
            focal_mm=self.focal_mm if self.use_lens else None,
            avatar=self.avatar,
        )
        return _path(self.footage), settings, _path(self.results_folder) if self.results_folder else None


def _path(blender_path: str) -> Path:
    return Path(bpy.path.abspath(blender_path))
