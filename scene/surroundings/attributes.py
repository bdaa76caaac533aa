"""Gaussians as a mesh of loose vertices, and back."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.result import MovingSplats, Splats
from ..mesh import read_vertices, store_on_vertices

ATTRIBUTES = {
    "quats": ("rotation", "QUATERNION"),
    "scales": ("scale", "FLOAT_VECTOR"),
    "colours": ("colour", "FLOAT_COLOR"),
    "confidence": ("confidence", "FLOAT"),
}
"""For each field of `Splats` but the means, which are the vertices."""
LAST = "last_"
"""Before those names, for a moving Gaussian's other end."""
TRAVEL, ROWS = "travel", ("first_row", "last_row")
"""The step to that end, so that moving a vertex moves both, and the ends' rows."""


def mesh_of(splats: Splats | MovingSplats, name: str) -> bpy.types.Mesh:
    first, mesh = splats if isinstance(splats, Splats) else splats.first, bpy.data.meshes.new(name)
    mesh.vertices.add(len(first.means))
    mesh.vertices.foreach_set("co", first.means.astype(np.float32).ravel())
    _store(mesh, first)
    if isinstance(splats, MovingSplats):
        _store(mesh, splats.last, LAST)
        store_on_vertices(mesh, TRAVEL, "FLOAT_VECTOR", splats.last.means - first.means)
        for attribute, rows in zip(ROWS, splats.rows.T, strict=True):
            store_on_vertices(mesh, attribute, "FLOAT", rows)
    return mesh


def splats_in(mesh: bpy.types.Mesh, prefix: str = "") -> Splats:
    fields = {field: read_vertices(mesh, prefix + name) for field, (name, _) in ATTRIBUTES.items()}
    return Splats(means=read_vertices(mesh, "position"), **fields)


def moving_splats_in(mesh: bpy.types.Mesh) -> MovingSplats:
    first, rows = splats_in(mesh), np.stack([read_vertices(mesh, name) for name in ROWS], axis=1)
    return MovingSplats(rows, first, replace(splats_in(mesh, LAST), means=first.means + read_vertices(mesh, TRAVEL)))


def _store(mesh: bpy.types.Mesh, splats: Splats, prefix: str = "") -> None:
    for field, (name, kind) in ATTRIBUTES.items():
        store_on_vertices(mesh, prefix + name, kind, getattr(splats, field))
