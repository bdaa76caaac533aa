"""Hoofprint: a rigged, animated, textured horse from a video.

This folder is both a Blender extension and a Python package. The worker imports it without bpy, so
nothing is imported here until Blender registers the extension.
"""


def register() -> None:
    from . import operators, panels

    operators.register()
    panels.register()


def unregister() -> None:
    from . import operators, panels

    panels.unregister()
    operators.unregister()
