"""Runs jobs one after another, with progress bars and one message for each failure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import progress as bars
from rich.console import Console

from .commands.common import explain
from .core.progress import Progress
from .core.settings import Settings
from .job import devices_of, notices_of, plan_jobs, run_job


def run_jobs(inputs: Sequence[Path], folder: Path, settings: Settings) -> bool:
    """Returns whether all succeeded. The written paths go to standard output, and all else to standard error."""
    out, log = (
        Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True) for stderr in (False, True)
    )
    failures = 0
    for job in plan_jobs(inputs, folder, settings):
        try:
            with _progress_bars(log, job.footage) as progress:
                written = run_job(job, settings, progress)
        except Exception as error:
            log.print(f"Error: {explain(error, job.footage)}", style="red")
            failures += 1
        else:
            log.print(f"{job.footage.name}: {devices_of(job)}")
            for notice in notices_of(job):
                log.print(f"Note: {job.footage.name}: {notice}", style="yellow")
            out.print(*map(str, written), sep="\n")
    if len(inputs) > 1:
        log.print(f"Reconstructed {len(inputs) - failures} of {len(inputs)} inputs.")
    return not failures


@contextmanager
def _progress_bars(console: Console, footage: Path) -> Iterator[Progress]:
    """A bar for each stage, from its start. Where the output is no terminal, as in a log, a line for each."""
    columns = bars.TextColumn("{task.description:<25}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()
    tasks: dict[str, bars.TaskID] = {}
    with bars.Progress(*columns, bars.TimeElapsedColumn(), console=console, disable=not console.is_terminal) as display:

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                if not console.is_terminal:
                    console.print(f"{footage.name}: {stage}")
                elif not tasks:
                    console.print(footage.name, style="bold")
                tasks[stage] = display.add_task(stage)
            display.update(tasks[stage], completed=done, total=total)

        yield progress
