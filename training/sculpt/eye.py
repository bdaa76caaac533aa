"""The left eyeball: a cap that reaches well under the lids."""

import numpy as np

from . import head
from .clay import Array
from .mesh import Mesh

_RINGS, _SPOKES = 5, 14


def eyeball() -> tuple[Mesh, Array]:
    """The mesh, with the pupil's centre first, and UVs in the unit square that put the pupil in the middle."""
    ring, spoke = np.divmod(np.arange(_RINGS * _SPOKES), _SPOKES)
    radius, azimuth = np.r_[0, (ring + 1) / _RINGS], np.r_[0, 2 * np.pi * spoke / _SPOKES]
    around = np.c_[np.cos(azimuth), np.sin(azimuth)] * [np.linalg.det(head.EYE_AXES) * np.linalg.det(head.HEAD_AXES), 1]
    polar = radius * np.radians(88)
    directions = np.c_[around * np.sin(polar)[:, None], np.cos(polar)]
    vertices = head.from_head(head.EYE_CENTRE + head.EYE_RADIUS * directions @ head.EYE_AXES)

    here, beside = 1 + ring * _SPOKES + spoke, 1 + ring * _SPOKES + (spoke + 1) % _SPOKES
    inner, inner_beside = np.maximum(here - _SPOKES, 0), np.maximum(beside - _SPOKES, 0)
    faces = np.r_[np.c_[inner, here, beside], np.c_[inner, beside, inner_beside][ring > 0]]
    uvs = 0.5 + 0.5 * radius[:, None] * np.c_[np.cos(azimuth), np.sin(azimuth)]
    return Mesh(vertices, faces), uvs[faces]
