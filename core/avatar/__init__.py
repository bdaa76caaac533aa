"""The coat: the footage fused into a texture, and Gaussians that carry it. `docs/avatar.md` gives the method."""

from .build import make_avatar

__all__ = ["make_avatar"]
