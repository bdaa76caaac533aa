"""The buttons that render a horse."""

import bpy

register, unregister = bpy.utils.register_classes_factory(())
