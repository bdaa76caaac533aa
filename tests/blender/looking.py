"""Ways to read a scene as Blender evaluates and draws it."""

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Quaternion, Vector

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"


def part(role):
    (found,) = [o for o in bpy.context.scene.objects if o.get("hoofprint_role") == role]
    return found


def vertices(role, frame):
    part(role).hide_viewport = False
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    evaluated = part(role).evaluated_get(bpy.context.evaluated_depsgraph_get())
    flat = np.empty(len(evaluated.data.vertices) * 3, np.float32)
    evaluated.data.vertices.foreach_get("co", flat)
    matrix = np.array(evaluated.matrix_world)
    return flat.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]


def pixels(points, camera):
    scene = bpy.context.scene
    views = np.array([world_to_camera_view(scene, camera, Vector(point)).xy for point in points])
    return np.c_[views[:, 0], 1 - views[:, 1]] * (scene.render.resolution_x, scene.render.resolution_y)


def curves(owner):
    animation = owner.animation_data
    return animation.action.layers[0].strips[0].channelbag(animation.action_slot).fcurves


def render(path, engine, samples):
    """Linear, premultiplied RGBA, with the top row first."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.eevee.taa_render_samples = engine, samples, samples
    scene.cycles.use_denoising, scene.render.use_compositing = False, False
    scene.render.image_settings.file_format, scene.render.image_settings.color_mode = "OPEN_EXR", "RGBA"
    scene.render.filepath = str(path / "render.exr")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    return np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[::-1]


def contents():
    """The names of all the file's data."""
    return sorted((block.id_type, block.name) for block in bpy.data.user_map())


def read_ply(path):
    """A 3DGS file as its viewers read it: centres, covariances and linear RGBA, in Blender's axes."""
    header, _, body = path.read_bytes().partition(b"end_header\n")
    lines = header.decode().splitlines()
    rows = np.frombuffer(body, [(line.split()[2], "<f4") for line in lines if line.startswith("property float ")])
    assert lines[:3] == ["ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"]

    def columns(*names):
        return np.stack([rows[name] for name in names], axis=1).astype(float)

    y_down = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])
    rotations = np.array([Quaternion(quat).to_matrix() for quat in columns("rot_0", "rot_1", "rot_2", "rot_3")])
    axes = y_down @ rotations * np.exp(columns("scale_0", "scale_1", "scale_2"))[:, None]
    srgb = 0.5 + 0.28209479 * columns("f_dc_0", "f_dc_1", "f_dc_2")
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    colours = np.c_[linear, 1 / (1 + np.exp(-columns("opacity")))]
    return columns("x", "y", "z") @ y_down.T, axes @ axes.transpose(0, 2, 1), colours


def gaussians(result, expected, posed):
    """Centres and covariances on a posed mesh, as `core.result.Avatar` defines them."""
    avatar = result.avatar
    corners = posed[result.horse.faces[avatar.splat_faces]]
    x = corners[:, 1] - corners[:, 0]
    z = np.cross(x, corners[:, 2] - corners[:, 0])
    frames = np.stack([x, np.cross(z, x), z], axis=-1)
    frames /= np.linalg.norm(frames, axis=1, keepdims=True)
    centres = np.einsum("sc,scx->sx", avatar.splat_barycentrics, corners)
    axes = frames @ expected["splat_rotations"] * avatar.splat_scales[:, None]
    return centres + np.einsum("sab,sb->sa", frames, avatar.splat_offsets), axes @ axes.transpose(0, 2, 1)
