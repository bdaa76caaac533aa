"""`hoofprint resolve`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Resolve:
    def run(self) -> int:
        raise NotImplementedError
