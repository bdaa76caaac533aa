"""`hoofprint gait`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gait:
    def run(self) -> int:
        raise NotImplementedError
