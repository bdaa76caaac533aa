"""A user's licensed VAREN files as the body. Reading them needs only numpy, so Blender can; `fit` needs torch."""

from .files import Varen, load_varen

__all__ = ["Varen", "load_varen"]
