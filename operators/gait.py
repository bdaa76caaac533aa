# pyright: reportInvalidTypeForm=false
"""The buttons that make the gait report, and the function behind them."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import bpy

from ..scene.roles import active_horse, horses_in
from ..scene.solves import Solve, find_solve
from ..scene.strides import go_to_stride, keep_strides, measurable, reject_stride
from ..worker.task import Task
from . import api
from .base import HorseOperator
from .options import MAY_BE_RELATIVE, NOT_ANIMATED
from .running import TaskOperator


def gait_report(horses: Sequence[bpy.types.Collection], folder: Path, overwrite: bool = False) -> Task[Path]:
    """Write the report in the worker, with each horse as a visit, and list their strides. Returns the page."""
    with TemporaryDirectory(prefix="hoofprint-") as scratch:
        visits, solves = [], [find_solve(horse) for horse in horses]
        for name, result, rows in map(measurable, horses):
            (file := Path(scratch, f"{len(visits)}.npz")).write_bytes(result)
            visits.append({"name": name, "result": str(file), "rejected_rows": rows})
        names = [solve and solve.holder.name for solve in solves]
        worker = api.ready_worker()
        answer = yield from worker.run(job="gait", visits=visits, folder=str(folder.absolute()), overwrite=overwrite)
    for name, strides in zip(names, answer["strides"], strict=True):
        if holder := bpy.data.texts.get(name or ""):  # an undo in the meantime leaves no reference valid
            keep_strides(Solve(holder), strides)
    return Path(answer["page"])


class HOOFPRINT_OT_gait_report(TaskOperator):
    """Measure the strides, write the report with its CSV and JSON files, and open it in the browser"""

    bl_idname = "hoofprint.gait_report"
    bl_label = "Gait Report"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        if not active_horse(context):
            cls.poll_message_set("The scene has no horse")
            return False
        return super().poll(context)

    def task(self, context: bpy.types.Context) -> Task[str]:
        options, active = context.scene.hoofprint_gait, active_horse(context)
        horses = [horse for horse in horses_in(context.scene) if options.side_by_side or horse == active]
        page = yield from gait_report(horses, options.chosen_folder(horses), options.overwrite)
        if not bpy.app.background:
            bpy.ops.wm.url_open(url=page.as_uri())
        return f"Wrote {page}"


class HOOFPRINT_OT_go_to_stride(HorseOperator):
    """Go to the start of this stride"""

    bl_idname = "hoofprint.go_to_stride"
    bl_label = "Go to Stride"

    number: bpy.props.IntProperty(name="Stride", default=1)

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        go_to_stride(horse, context.scene, self.number)
        return f"Stride {self.number} starts at frame {context.scene.frame_current}"


class HOOFPRINT_OT_reject_stride(HorseOperator):
    """Leave this stride out of the gait report, or take it back"""

    bl_idname = "hoofprint.reject_stride"
    bl_label = "Reject Stride"
    bl_options = {"UNDO"}

    number: bpy.props.IntProperty(name="Stride", default=1)
    rejected: bpy.props.BoolProperty(name="Rejected", default=True, options={"SKIP_SAVE"})

    def work(self, context: bpy.types.Context, horse: bpy.types.Collection) -> str:
        reject_stride(horse, self.number, self.rejected)
        return f"{'Rejected' if self.rejected else 'Restored'} stride {self.number}. Click Gait Report to measure again"


class HoofprintGaitOptions(bpy.types.PropertyGroup):
    folder: bpy.props.StringProperty(
        name="Folder", description="Where the report goes", subtype="DIR_PATH", options=MAY_BE_RELATIVE
    )
    side_by_side: bpy.props.BoolProperty(
        name="All Horses Side by Side",
        description="Take each horse of the scene as a visit, not only the active one",
        options=NOT_ANIMATED,
    )
    overwrite: bpy.props.BoolProperty(
        name="Overwrite",
        description="Also replace a report's files that were edited, or that Hoofprint did not write",
        options=NOT_ANIMATED,
    )

    def chosen_folder(self, horses: Sequence[bpy.types.Collection]) -> Path:
        """By default one for each file, horse and take, so that a report replaces only its own earlier version."""
        if self.folder:
            return Path(bpy.path.abspath(self.folder))
        subject = horses[0].name if len(horses) == 1 else "visits"
        takes = zlib.crc32(b"".join(solve.holder["raw"] for solve in map(find_solve, horses) if solve))
        name = f"{Path(bpy.data.filepath).stem or 'untitled'}-{subject}-gait-{takes:08x}"
        return api.default_folder() / re.sub(r"[^\w.-]", "_", name)


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (HoofprintGaitOptions, HOOFPRINT_OT_gait_report, HOOFPRINT_OT_go_to_stride, HOOFPRINT_OT_reject_stride)
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.hoofprint_gait = bpy.props.PointerProperty(type=HoofprintGaitOptions)


def unregister() -> None:
    del bpy.types.Scene.hoofprint_gait
    _unregister_classes()
