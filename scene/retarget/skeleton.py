"""An armature at rest, as plain arrays in the world."""

from dataclasses import dataclass, replace
from functools import cached_property

import bpy
import numpy as np

from ...core.errors import HoofprintError
from . import rigify_bones
from .geometry import moved, nearest_rotations

MOST_VERTICES = 30_000
"""Of a denser mesh, only so many are read."""
FEWEST_BONES = 13
"""Meshes that follow fewer cannot be a trunk on four legs, and are props."""
Points = dict[str, np.ndarray]


@dataclass(frozen=True)
class Skeleton:
    name: str
    T_space_armature: np.ndarray
    parents: dict[str, str | None]
    heads: Points
    tails: Points
    """Empty where they mean nothing, as after most imports."""
    skin: Points
    """[vertices, 3] Those that each bone moves more than any other does."""
    deforming: frozenset[str]

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {bone: [] for bone in self.parents}
        for bone, parent in self.parents.items():
            children.get(parent or "", []).append(bone)
        return children

    def lineage(self, bone: str | None) -> list[str]:
        """From the top of the hierarchy down to the bone."""
        return [*self.lineage(self.parents[bone]), bone] if bone else []

    def family(self, bone: str) -> list[str]:
        """The bone and all below it."""
        return [bone, *(member for child in self.children[bone] for member in self.family(child))]

    def fork(self, *bones: str) -> str | None:
        """The lowest bone that all of these hang from."""
        shared = [level[0] for level in zip(*map(self.lineage, bones), strict=False) if len(set(level)) == 1]
        return shared[-1] if shared else None

    def path(self, start: str, end: str) -> list[str]:
        depth = len(self.lineage(fork := self.fork(start, end)))
        return [*self.lineage(start)[depth:][::-1], *([fork] if fork else []), *self.lineage(end)[depth:]]

    def joints(self, bones: list[str]) -> np.ndarray:
        return np.array([self.heads[bone] for bone in bones])

    def extent(self, bone: str) -> np.ndarray:
        """[points, 3] The heads and tails of its family."""
        return np.array([ends[each] for each in self.family(bone) for ends in (self.heads, self.tails) if each in ends])

    def placed(self, move: np.ndarray) -> "Skeleton":
        heads, tails, skin = (
            {bone: moved(move, points) for bone, points in each.items()} for each in (self.heads, self.tails, self.skin)
        )
        return replace(self, T_space_armature=move @ self.T_space_armature, heads=heads, tails=tails, skin=skin)


def read_skeleton(rig: bpy.types.Object) -> Skeleton:
    """An uneven scale is evened out: bones turn before it stretches them, so what stands still stays still."""
    if rig.type != "ARMATURE":
        raise HoofprintError(f"{rig.name} is not an armature. Choose the rig's armature.")
    if rig.mode == "EDIT":
        raise HoofprintError(f"{rig.name} is in Edit Mode. Press Tab to leave it.")
    bpy.context.view_layer.update()
    placement = np.array(rig.matrix_world)
    if not (volume := abs(np.linalg.det(placement))):
        raise HoofprintError(f"{rig.name} is scaled to nothing. Give it a scale.")
    placement[:3, :3] = nearest_rotations(placement) * np.cbrt(volume)
    bones, skin, flipped = rig.data.bones, _skin(rig), []
    if rigify_bones.is_generated(rig):
        parents = rigify_bones.anatomy(rig)
        skin = {rigify_bones.original(bone): points for bone, points in skin.items()}
        deforming, flipped = parents.keys() - {"root"}, rigify_bones.reversed_bones(rig)
    else:
        parents = {bone.name: bone.parent and bone.parent.name for bone in bones}
        flagged = {bone.name for bone in bones if bone.use_deform} or parents.keys()
        deforming = skin.keys() if len(skin) >= FEWEST_BONES else flagged
    heads = {name: np.array(bones[name].head_local) for name in parents}
    tails = {name: np.array(bones[name].tail_local) for name in parents}
    for name in flipped:
        heads[name], tails[name] = tails[name], heads[name]
    if not _tails_meet_heads(parents, heads, tails):
        tails = {}
    return Skeleton(rig.name, np.eye(4), parents, heads, tails, skin, frozenset(deforming)).placed(placement)


def meshes_of(rig: bpy.types.Object) -> list[bpy.types.Object]:
    return [
        each
        for each in bpy.data.objects
        if each.type == "MESH" and any(step.type == "ARMATURE" and step.object == rig for step in each.modifiers)
    ]


def _tails_meet_heads(parents: dict[str, str | None], heads: Points, tails: Points) -> bool:
    meet = [
        np.linalg.norm(tails[parent] - heads[bone]) < 0.05 * np.linalg.norm(tails[parent] - heads[parent])
        for bone, parent in parents.items()
        if parent
    ]
    return bool(sum(meet) > len(meet) / 4)


def _skin(rig: bpy.types.Object) -> Points:
    skin: dict[str, list] = {}
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}
    for mesh in meshes_of(rig):
        names = {group.index: group.name for group in mesh.vertex_groups if group.name in deforming}
        placement, vertices = rig.matrix_world.inverted() @ mesh.matrix_world, mesh.data.vertices
        for vertex in (vertices[index] for index in range(0, len(vertices), len(vertices) // MOST_VERTICES + 1)):
            if weights := [(each.weight, each.group) for each in vertex.groups if each.weight and each.group in names]:
                skin.setdefault(names[max(weights)[1]], []).append((placement @ vertex.co)[:])
    return {bone: np.array(points) for bone, points in skin.items()}
