"""What the scene's camera sees around the surroundings, frame by frame, for the plate and the depth pass."""

from collections.abc import Callable, Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ...core.camera.tracked import poses_of
from ...core.errors import HoofprintError
from ...core.passes.frames import Frame
from ...core.settings import UNMOVED, Move
from ..footage import nearest_rows
from ..mesh import read_vertices
from ..poses import evaluated_at
from ..scratch import scratch_like
from ..tracked_camera import SAME_POSE, focal_px_of, is_shifted, metres_per_unit
from .parts import KIND, static_of
from .reading import rows_played, solve_behind


def film(
    scene: bpy.types.Scene,
    horse: bpy.types.Collection,
    frames: np.ndarray,
    size: tuple[int, int],
    take: Callable[[Frame], None],
    move: Move = UNMOVED,
    moving: Sequence[bpy.types.Object] = (),
    bodies: Sequence[bpy.types.Object] = (),
) -> None:
    """Describe each frame to `take`, with these moving parts and horses' meshes. The user's scene stays at its own."""
    if not scene.camera:
        raise HoofprintError(f"{bpy.data.filepath or scene.name} has no camera. Add one, or use View over Footage.")
    rows, kinds = nearest_rows(frames, solve_behind(horse).frames), np.array([part[KIND] for part in moving], str)
    moving_rows = np.reshape([rows_played(part, frames) for part in moving], (len(moving), len(frames))).T
    step = Matrix.Translation(np.multiply(move, (1, -1, 1)) / metres_of(horse, scene))
    with scratch_like(scene) as scratch:
        static, *places = (_stand_in(part, scratch, bare=True) for part in (static_of(horse), *moving))
        posed = [_stand_in(body, scratch, bare=False) for body in bodies]
        for number, evaluated in enumerate(evaluated_at(static, scratch, frames)):
            graph, to_static = scratch.view_layers[0].depsgraph, evaluated.matrix_world.inverted()
            camera = scratch.camera.evaluated_get(graph)
            pose = poses_of(np.array([to_static @ camera.matrix_world]))[0] @ np.array(step)
            transforms = np.array([to_static @ place.evaluated_get(graph).matrix_world for place in places])
            mesh = _triangles([body.evaluated_get(graph) for body in posed], to_static)
            lens = _focal_px(camera, size)
            take(Frame(rows[number], pose, lens, np.array(size), kinds, moving_rows[number], transforms, *mesh))


def is_filming(scene: bpy.types.Scene, horse: bpy.types.Collection, frames: np.ndarray) -> bool:
    """Whether the scene's camera stands where the footage's did, with its lens, in all these frames."""
    solve, seen = solve_behind(horse), []
    result, rows = solve.raw(), np.unique(nearest_rows(frames, solve.frames))
    film(scene, horse, solve.frames[rows], (result.footage.width, result.footage.height), seen.append)
    poses, lenses = [frame.T_world_camera for frame in seen], [frame.focal_px for frame in seen]
    same_poses = np.allclose(poses, result.camera.T_world_camera[rows], atol=SAME_POSE)
    return same_poses and np.allclose(lenses, result.camera.focal_px[rows], rtol=SAME_POSE)


def metres_of(horse: bpy.types.Collection, scene: bpy.types.Scene) -> float:
    """What a metre of the surroundings measures in the scene: 1, unless the user has scaled them."""
    static = static_of(horse)
    above = static.parent.matrix_world @ static.matrix_parent_inverse if static.parent else Matrix()
    return (above @ static.matrix_basis).median_scale * metres_per_unit(scene)


def _stand_in(part: bpy.types.Object, scene: bpy.types.Scene, bare: bool) -> bpy.types.Object:
    """Blender does not evaluate what is hidden. A `bare` one gives only its place."""
    copy = part.copy()
    copy.hide_viewport = False
    if bare:
        copy.modifiers.clear()
    scene.collection.objects.link(copy)
    return copy


def _focal_px(camera: bpy.types.Object, size: tuple[int, int]) -> float:
    if camera.type != "CAMERA" or camera.data.type != "PERSP" or is_shifted(camera.data, size):
        raise HoofprintError(f"{camera.name} is not a perspective camera, or has a lens shift. Choose a plain one.")
    return focal_px_of(camera.data, size)


def _triangles(bodies: list[bpy.types.Object], T_target_world: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and faces of them all."""
    vertices, faces = np.empty((0, 3), np.float32), np.empty((0, 3), np.int32)
    for body in bodies:
        corners = np.empty((len(body.data.loop_triangles), 3), np.int32)
        body.data.loop_triangles.foreach_get("vertices", corners.ravel())
        transform = np.array(T_target_world @ body.matrix_world, np.float32)
        faces = np.vstack([faces, corners + len(vertices)])
        vertices = np.vstack([vertices, read_vertices(body.data, "position") @ transform[:3, :3].T + transform[:3, 3]])
    return vertices, faces
