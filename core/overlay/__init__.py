"""The overlay: the fit over the footage, beside a view from the world."""

from .compose import overlay_pictures, save_overlay

__all__ = ["overlay_pictures", "save_overlay"]
