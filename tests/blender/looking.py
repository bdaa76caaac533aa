"""Ways to read a scene as Blender evaluates and draws it."""

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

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
