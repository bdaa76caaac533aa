"""Where the networks and the rasteriser run."""

from pathlib import Path

import torch

from .errors import HoofprintError
from .settings import Settings
from .splatting import backend_for


def chosen_device(device: str | None) -> str:
    return device or ("cuda" if torch.cuda.is_available() else "cpu")


def check_device(device: str | None, path: Path) -> None:
    if device and device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise HoofprintError(f"{path} cannot be reconstructed on {device}: torch finds no such GPU. Use the cpu.")


def what_ran_where(settings: Settings) -> str:
    device = chosen_device(settings.device)
    splats = f" Splats were drawn by {backend_for(device).description}."
    return f"The networks ran on {device}.{splats if settings.avatar or settings.surroundings else ''}"
