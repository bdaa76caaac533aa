"""Give a horse its surroundings, or take them away."""

import bpy
from mathutils import Matrix

from ...core.body.skeleton import SADDLE_JOINT
from ...core.errors import HoofprintError
from ...core.result import MovingSplats, Splats, Surroundings
from ..roles import NOTICES, SOLVE, Role, add_part, armature_of, find_part, horses_in
from ..scratch import remove_with_data, whole_or_nothing
from ..solves import Solve, solve_of
from ..splats import is_native, is_switchable, let_rays_through, set_native
from ..stage import fit_stage
from .attributes import mesh_of
from .looks import Look, look_of, set_look
from .parts import KIND, MODIFIER, Kind, find_group, leave_out, parts_of
from .trees import node_groups


def set_surroundings(
    horse: bpy.types.Collection, surroundings: Surroundings, scene: bpy.types.Scene, solve: Solve | None = None
) -> None:
    """Add those of a solve, by default of the take that the horse plays. A failure leaves the file as it was.

    They replace any that it has, and take over their place and their look.
    """
    check_whole(horse)
    solve, earlier = solve or solve_of(horse), parts_of(horse)
    static = earlier.get(Kind.STATIC)
    look = look_of(horse) if static and MODIFIER in static.modifiers else Look()
    with whole_or_nothing():
        group = find_group(horse) or _add_group(horse, scene)
        trees = node_groups(horse, surroundings, solve.frames)
        parts = {kind: _add_part(group, kind, vars(surroundings)[kind], tree) for kind, tree in trees.items()}
    for kind, part in parts.items():
        if kind == Kind.RIDER:
            _seat(part, armature_of(horse))
        else:  # beside the armature and not under it, so that the horse can be moved about in them
            like = static or armature_of(horse)
            part.parent, part.matrix_parent_inverse = like.parent, like.matrix_parent_inverse
            part.matrix_basis = like.matrix_basis
    parts[Kind.STATIC][SOLVE], parts[Kind.STATIC][NOTICES] = solve.holder, "\n".join(surroundings.notices)
    remove_with_data(earlier.values())
    for kind, part in parts.items():
        part.name = part.data.name = part.modifiers[MODIFIER].node_group.name = f"{horse.name} {kind.title()}"
    set_look(horse, **look._asdict())
    if is_switchable(horse) and is_native(horse):
        set_native(horse, True)
    let_rays_through(scene)
    fit_stage(scene, surrounded=True)


def remove_surroundings(horse: bpy.types.Collection, scene: bpy.types.Scene) -> None:
    remove_with_data(parts_of(horse).values())
    if (group := find_group(horse)) and not group.all_objects:
        bpy.data.collections.remove(group)
    fit_stage(scene, surrounded=any(map(parts_of, horses_in(scene))))


def check_whole(horse: bpy.types.Collection) -> None:
    """Refuse a horse that could cast no shadow, or carry no rider."""
    if not find_part(horse, Role.MESH) or SADDLE_JOINT not in armature_of(horse).data.bones:
        raise HoofprintError(
            f"{horse.name} has lost its mesh or its bone {SADDLE_JOINT}. Undo, or import its result file again."
        )


def _add_group(horse: bpy.types.Collection, scene: bpy.types.Scene) -> bpy.types.Collection:
    """Other scenes that share the horse, as views do, go on showing what they did."""
    group = bpy.data.collections.new(f"{horse.name} Surroundings")
    group[KIND] = True
    horse.children.link(group)
    for layer in (layer for other in bpy.data.scenes if other != scene for layer in other.view_layers):
        leave_out(group, layer.layer_collection)
    return group


def _add_part(
    group: bpy.types.Collection, kind: Kind, stored: Splats | MovingSplats, tree: bpy.types.NodeTree
) -> bpy.types.Object:
    part = add_part(group, Role.SURROUNDINGS, mesh_of(stored, tree.name))
    part[KIND], part.modifiers.new(MODIFIER, "NODES").node_group = kind.value, tree
    part.visible_shadow = part.visible_diffuse = part.visible_glossy = False  # made for the camera, and slow to cross
    if hasattr(part, "cycles"):  # Cycles is an add-on, and may be off
        part.cycles.use_deform_motion = False  # sorting renumbers the quads
    return part


def _seat(rider: bpy.types.Object, armature: bpy.types.Object) -> None:
    """The object's own space is then that of the horse at rest. A bone carries its children at its tail."""
    bone = armature.data.bones[SADDLE_JOINT]
    rider.parent, rider.parent_type, rider.parent_bone = armature, "BONE", SADDLE_JOINT
    rider.matrix_parent_inverse = (bone.matrix_local @ Matrix.Translation((0, bone.length, 0))).inverted()
