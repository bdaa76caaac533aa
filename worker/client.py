"""Blender's end of the protocol."""

import json
from pathlib import Path
from typing import Any

from ..core.errors import HoofprintError
from ..core.settings import Settings
from .child import Child
from .task import Step, Task


class Worker:
    """Starts with its first job and stays for the next, so the libraries load once. Cancelling a job ends it."""

    def __init__(self, python: Path, online: bool) -> None:
        self.python, self.online = python, online
        self._child: Child | None = None

    def prepare(self) -> Task[None]:
        """Download the backbone, if it is not there yet."""
        return self.run(job="prepare")

    def describe(self, footage: Path, frames: slice | None, whole: bool) -> Task[dict[str, Any]]:
        """The fields of the `Footage` of these frames, or if they can be read, of the `whole`."""
        return self.run(job="describe", footage=str(footage), settings=Settings(frames).to_json(), whole=whole)

    def reconstruct(self, footage: Path, settings: Settings, result: Path) -> Task[None]:
        """Reconstruct the horse in `footage`, and write the result file."""
        return self.run(job="reconstruct", footage=str(footage), settings=settings.to_json(), result=str(result))

    def stop(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def run(self, **request: Any) -> Task[Any]:
        """Any job of the protocol."""
        if not self._child or self._child.ended:
            command = [self.python, "-P", Path(__file__).with_name("__main__.py")]
            self._child = Child(command, {} if self.online else {"HF_HUB_OFFLINE": "1"})
        child, step, busy = self._child, Step("Starting the worker", 0.0), True
        child.send(json.dumps(request))
        try:
            while not child.ended:
                yield step
                # A studio's Python may print a greeting before the worker starts.
                for reply in (json.loads(line) for line in child.new_lines() if line.startswith('{"')):
                    if "stage" in reply:
                        step = Step(**reply)
                        continue
                    busy = False
                    if "error" in reply:
                        raise HoofprintError(reply["error"])
                    return reply["done"]
            raise HoofprintError(
                f"The worker ({self.python}) stopped with exit status {child.process.returncode}. If memory ran out, "
                "reconstruct fewer frames. Otherwise see the system console, and click Set Up in the preferences."
            )
        finally:
            if busy:
                self.stop()
