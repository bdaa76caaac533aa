"""The buttons that derive actions and add IK hooves."""

import bpy

register, unregister = bpy.utils.register_classes_factory(())
