from pathlib import Path

import bpy
from looking import contents
from test_extension import buttons, module


def test_setting_up_a_view_is_one_undo_step_and_closing_it_leaves_nothing(api, sample, scene, tmp_path):
    api.import_result(sample / "sample.hoofprint.npz", scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    (tmp_path / "Hoofprint").mkdir()
    (tmp_path / "Hoofprint" / "Horse_Orbit.mp4").touch()
    scene.hoofprint_render.view, scene.hoofprint_render.size = "orbit", "48"
    panel, before = bpy.types.HOOFPRINT_PT_render, contents()
    assert buttons(panel) == ["Set Up View"]
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.hoofprint.add_view("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert (contents(), bpy.context.scene.name) == (before, "Scene")

    bpy.ops.hoofprint.add_view()
    view = bpy.context.scene
    assert (view.name, view.camera.name) == ("Horse Orbit", "Orbit Camera")
    assert buttons(panel) == ["Render", "Render", "Close View"]
    is_outdated = module(api, "scene.render").is_outdated
    assert not is_outdated(view)
    bpy.ops.hoofprint.show(horse="Horse", where="render", part="mesh")
    assert is_outdated(view)
    view.frame_end = 1
    bpy.ops.render.render(animation=True)
    assert Path(view.render.filepath) == tmp_path / "Hoofprint" / "Horse_Orbit-2.mp4"
    assert Path(view.render.filepath).stat().st_size > 500
    bpy.ops.hoofprint.remove_view()
    assert set(contents()) ^ set(before) <= {("IMAGE", "Render Result"), ("IMAGE", "Viewer Node")}
    assert bpy.context.scene.name == "Scene"
