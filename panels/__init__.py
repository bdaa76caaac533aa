"""The sidebar's Hoofprint tab, and the preferences."""

import bpy

from .preferences import HoofprintPreferences
from .sidebar import HOOFPRINT_PT_horses, HOOFPRINT_PT_reconstruct

register, unregister = bpy.utils.register_classes_factory(
    (HoofprintPreferences, HOOFPRINT_PT_reconstruct, HOOFPRINT_PT_horses)
)
