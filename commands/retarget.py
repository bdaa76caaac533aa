"""`hoofprint retarget`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Retarget:
    def run(self) -> int:
        raise NotImplementedError
