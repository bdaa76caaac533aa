"""The buttons that carry motion between rigs."""

import bpy

register, unregister = bpy.utils.register_classes_factory(())
