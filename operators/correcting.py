"""The buttons that correct a solve."""

import bpy

register, unregister = bpy.utils.register_classes_factory(())
