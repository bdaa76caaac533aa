"""One differentiable rasteriser of Gaussians, on any device. `docs/splatting.md` gives the conventions."""

from .backends import Backend, backend_for, render
from .gaussians import Gaussians, on_faces, posed_gaussians

__all__ = ["Backend", "Gaussians", "backend_for", "on_faces", "posed_gaussians", "render"]
