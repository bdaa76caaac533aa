"""`hoofprint render`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Render:
    def run(self) -> int:
        raise NotImplementedError
