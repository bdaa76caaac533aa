"""Gaussians that ride on the mesh, posed, shaded and drawn by stock Geometry Nodes.

The splats object is a mesh of loose vertices, one for each Gaussian. `binding` makes them posed points, `light`
shades those, and `quads` or `native` draws them.
"""

from .build import add_splats, let_rays_through
from .switches import HAS_NATIVE, is_native, is_relit, is_switchable, set_native, set_relit

__all__ = [
    "HAS_NATIVE",
    "add_splats",
    "is_native",
    "is_relit",
    "is_switchable",
    "let_rays_through",
    "set_native",
    "set_relit",
]
