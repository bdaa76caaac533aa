"""The sidebar's Hoofprint tab, and the preferences."""

import bpy

from . import animate, correct, export, gait, render, retarget, surroundings
from .preferences import HoofprintPreferences
from .sidebar import HOOFPRINT_PT_horses, HOOFPRINT_PT_reconstruct

_JOB_PANELS = [
    panel for job in (correct, surroundings, animate, retarget, export, render, gait) for panel in job.CLASSES
]

register, unregister = bpy.utils.register_classes_factory(
    (HoofprintPreferences, HOOFPRINT_PT_reconstruct, HOOFPRINT_PT_horses, *_JOB_PANELS)
)
