"""A child process whose output can be read without waiting."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import PIPE, STDOUT, Popen

from ..core.errors import HoofprintError


class Child:
    def __init__(self, command: Sequence[str | Path], variables: Mapping[str, str], read_errors: bool = False) -> None:
        """Unless `read_errors`, the child's standard error is ours: Blender's system console."""
        errors, environment = STDOUT if read_errors else None, {**os.environ, **variables}
        try:
            self.process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, env=environment, bufsize=0)
        except OSError as error:
            raise HoofprintError(
                f"{command[0]} cannot be started: {error.strerror}. Check the worker in Hoofprint's preferences."
            ) from error
        self._lines: SimpleQueue[str] = SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def ended(self) -> bool:
        """Whether it has exited and all its lines were taken."""
        return self.process.poll() is not None and not self._reader.is_alive() and self._lines.empty()

    def send(self, line: str) -> None:
        assert self.process.stdin
        with suppress(OSError):  # it has exited, which `ended` will tell
            self.process.stdin.write(f"{line}\n".encode())

    def new_lines(self) -> Iterator[str]:
        while not self._lines.empty():
            yield self._lines.get()

    def kill(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()  # this also ends a worker that a wrapper script started
        self.process.kill()
        self.process.wait()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            for line in output:
                self._lines.put(line.decode(errors="replace").strip())
