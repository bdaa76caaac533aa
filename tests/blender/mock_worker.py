"""The real worker around a pipeline that returns the sample. The footage's name chooses how it behaves.

python mock_worker.py SAMPLE_FOLDER NOTES_FOLDER -P WORKER_MAIN
"""

import json
import os
import runpy
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

SAMPLE, NOTES = map(Path, sys.argv[1:3])
STAGES = {"Finding the horse": 3, "Fitting the horse": 1}
SURROUNDINGS = "Building the surroundings"


def note(**facts):
    core = sys.modules["hoofprint.core"].__file__
    facts |= {"pid": os.getpid(), "offline": os.environ.get("HF_HUB_OFFLINE") == "1", "core": core}
    with (NOTES / "jobs.jsonl").open("a") as notes:
        print(json.dumps(facts), file=notes)


def reconstruct(path, settings, progress):
    from hoofprint.core.camera.tracked import load_track
    from hoofprint.core.errors import HoofprintError
    from hoofprint.core.result import Camera
    from hoofprint.core.result_file import load_result

    note(footage=str(path), settings=json.loads(settings.to_json()))
    print('{"error": "a library that prints must not reach Blender"}', flush=True)
    if path.stem == "no-horse":
        raise HoofprintError(f"{path} shows no horse.")
    if path.stem == "crash":
        os._exit(9)
    if path.stem == "broken":
        import a_missing_library  # noqa: F401
    for stage in STAGES:
        for done in range(101):
            progress(stage, done, 100)
            time.sleep(0.2 if path.stem == "slow" else 0)
    result = load_result(SAMPLE / "sample.hoofprint.npz")
    if settings.camera:
        track, rows = (
            load_track(Path(settings.camera), result.footage, None, None),
            slice(result.footage.first_frame, None),
        )
        result = replace(result, camera=Camera(track.focal_px[rows], track.T_world_camera[rows]))
    if settings.surroundings:
        result = replace(result, surroundings=make_surroundings(result, result, None, progress, "cpu"))
    return result, {}


def make_surroundings(video, result, appearance_frames, progress, device):
    from hoofprint.core.errors import HoofprintError
    from hoofprint.core.result_file import load_result

    note(footage=video.footage.path, frames=video.footage.frame_range, appearance_frames=str(appearance_frames))
    for done in range(101):
        progress(SURROUNDINGS, done, 100)
        time.sleep(0.2 if Path(video.footage.path).stem == "slow" else 0)
    if Path(video.footage.path).stem == "bare":
        raise HoofprintError(f"{video.footage.path} shows nothing.")
    return load_result(SAMPLE / "surrounded.hoofprint.npz").surroundings


sys.modules["hoofprint.core.pipeline"] = SimpleNamespace(STAGES=STAGES, reconstruct=reconstruct)
sys.modules["hoofprint.core.perception.backbone"] = SimpleNamespace(download_backbone=lambda: note(prepared=True))
sys.modules["hoofprint.core.devices"] = SimpleNamespace(
    what_ran_where=lambda settings: "Nothing ran.", check_device=lambda device, path: None, chosen_device=str
)
sys.modules["hoofprint.core.surroundings.build"] = SimpleNamespace(
    STAGE=SURROUNDINGS, make_surroundings=make_surroundings
)
runpy.run_path(sys.argv[-1], run_name="__main__")
