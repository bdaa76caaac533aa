"""The buttons that make the gait report."""

import bpy

register, unregister = bpy.utils.register_classes_factory(())
