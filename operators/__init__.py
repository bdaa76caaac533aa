"""The buttons. Each reads its settings, calls one function of `api` or `scene`, and reports."""

import bpy

from . import animating, api, correcting, exporting, gait, importing, rendering, retargeting, running, surroundings
from .hair import HOOFPRINT_OT_bake_hair
from .horse import HOOFPRINT_OT_import_result, HOOFPRINT_OT_look_through, HOOFPRINT_OT_show
from .jobs import HOOFPRINT_OT_cancel, HOOFPRINT_OT_reconstruct, HOOFPRINT_OT_set_up
from .options import HoofprintOptions
from .picking import HOOFPRINT_OT_pick_horse
from .splats import HOOFPRINT_OT_set_native, HOOFPRINT_OT_set_relit

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        HoofprintOptions,
        HOOFPRINT_OT_set_up,
        HOOFPRINT_OT_reconstruct,
        HOOFPRINT_OT_pick_horse,
        HOOFPRINT_OT_cancel,
        HOOFPRINT_OT_import_result,
        HOOFPRINT_OT_show,
        HOOFPRINT_OT_look_through,
        HOOFPRINT_OT_bake_hair,
        HOOFPRINT_OT_set_relit,
        HOOFPRINT_OT_set_native,
        *importing.CLASSES,
    )
)
_JOBS = correcting, surroundings, animating, retargeting, exporting, rendering, gait


def register() -> None:
    _register_classes()
    bpy.types.Scene.hoofprint = bpy.props.PointerProperty(type=HoofprintOptions)
    bpy.types.TOPBAR_MT_file_import.append(importing.menu_entry)
    for job in _JOBS:
        job.register()


def unregister() -> None:
    running.stop()
    api.stop_worker()
    for job in reversed(_JOBS):
        job.unregister()
    bpy.types.TOPBAR_MT_file_import.remove(importing.menu_entry)
    del bpy.types.Scene.hoofprint
    _unregister_classes()
