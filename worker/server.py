"""The worker's end of the protocol. Libraries are imported by the jobs, so a broken one gives a message."""

import json
import os
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn, TextIO

from ..core.errors import HoofprintError
from ..core.settings import Settings
from .surroundings import depth, plate, surroundings
from .task import Report


def serve() -> NoReturn:
    requests, replies = _take_over_streams()
    waiting: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()

    def reply(**message: Any) -> None:
        print(json.dumps(message), file=replies, flush=True)

    while True:
        request = json.loads(waiting.get())
        try:
            answer = JOBS[request.pop("job")](lambda stage, fraction: reply(stage=stage, fraction=fraction), **request)
        except Exception as error:
            if not isinstance(error, HoofprintError):
                traceback.print_exc()
            reply(error=_explain(error, request.get("footage", "The job")))
        else:
            reply(done=answer)


def prepare(report: Report) -> None:
    """Fetch all that later jobs would need the network for."""
    report("Downloading the backbone", 0.0)
    from ..core.perception.backbone import download_backbone

    download_backbone()


def describe(report: Report, footage: str, settings: str, whole: bool) -> dict[str, Any]:
    from ..core.video import open_video

    video = open_video(Path(footage), Settings.from_json(settings).frames)
    described = (video.whole() if whole else video).footage
    return vars(described) | {"times_s": described.times_s.tolist()}


def reconstruct(report: Report, footage: str, settings: str, result: str) -> None:
    from ..core import pipeline
    from ..core.devices import what_ran_where
    from ..core.result_file import save_result

    asked, stages = Settings.from_json(settings), dict(pipeline.STAGES)
    if asked.surroundings:
        from ..core.surroundings.build import STAGE

        stages[STAGE] = sum(stages.values())
    labels, shares = list(stages), list(stages.values())

    def progress(stage: str, done: int, total: int) -> None:
        index = labels.index(stage)
        report(stage, (sum(shares[:index]) + shares[index] * done / max(total, 1)) / sum(shares))

    solved, _ = pipeline.reconstruct(Path(footage), asked, progress)
    print(f"Hoofprint: {what_ran_where(asked)}")  # to Blender's system console
    try:
        Path(result).parent.mkdir(parents=True, exist_ok=True)
        save_result(solved, Path(result))
    except OSError as error:
        raise HoofprintError(f"{result} cannot be written: {error.strerror}. Choose another Results folder.") from error


def resolve(report: Report, raw: str, corrections: str, result: str) -> None:
    report("Re-solving", 0.0)
    from ..core.correction.corrections import Corrections
    from ..core.correction.resolve import resolve
    from ..core.result_file import load_result, save_result

    def progress(stage: str, done: int, total: int) -> None:
        report(stage, done / max(total, 1))

    save_result(resolve(load_result(Path(raw)), Corrections.from_json(corrections), progress), Path(result))


def gait(report: Report, visits: list[dict[str, Any]], folder: str, overwrite: bool) -> dict[str, Any]:
    report("Measuring the gait", 0.0)
    from ..core.gait.report import write_report
    from ..core.gait.visits import Visit, measure
    from ..core.result_file import load_result

    findings = [measure(Visit(v["name"], load_result(Path(v["result"])), (), v["rejected_rows"])) for v in visits]
    report("Writing the report", 0.5)
    page, *_ = write_report(findings, Path(folder), overwrite)
    strides = [[(entry.rows.start, entry.rows.stop, entry.gait or "") for entry in each.entries] for each in findings]
    return {"page": str(page), "strides": strides}


JOBS: dict[str, Callable[..., Any]] = {
    job.__name__: job for job in (prepare, describe, reconstruct, resolve, gait, surroundings, plate, depth)
}


def _take_over_streams() -> tuple[TextIO, TextIO]:
    """Keep standard input and output to ourselves: what a library prints goes to standard error."""
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _listen(requests: TextIO, waiting: SimpleQueue[str]) -> NoReturn:
    for line in requests:
        waiting.put(line)
    os._exit(0)


def _explain(error: Exception, subject: str) -> str:
    if isinstance(error, HoofprintError):
        return str(error)
    if isinstance(error, ImportError):
        return f"The worker's Python lacks a library: {error}. Click Set Up in Hoofprint's preferences."
    if isinstance(error, MemoryError):
        return f"{subject} needs more memory than is free. Reconstruct fewer frames at a time."
    return f"{subject} failed on {type(error).__name__}: {error}. Please report this, with the system console's text."
