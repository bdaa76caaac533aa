"""Messages name the command line's options and count frames from 0. The panel has other names, and counts from 1."""

import re
from pathlib import Path

LABELS = {
    "--frames": "Frame Range",
    "--capture-fps": "Capture Rate",
    "--camera-start": "Footage Start",
    "--camera": "Camera",
    "--in-place": "In Place",
    "--footage": "the camera's background image",
    "--backdrop": "Backdrop",
    "--view": "View",
    "--loop": "Loop",
    "--fps": "Rate",
    "--ignore-cuts": "Ignore Cuts",
    "--overwrite": "Overwrite",
    "--masks-start": "First Number",
    "--same-horse": "Another Take Of",
    "--beside": "Second Horse Beside",
    "--horse": "Pick Horse",
}


def for_the_panel(message: str) -> str:
    message = re.sub(r"(?<= )(\d+):(\d+)\b", lambda span: f"{int(span[1]) + 1} to {span[2]}", message)
    message = re.sub(r"(?<= (?:at|in) frame )\d+", lambda frame: str(int(frame[0]) + 1), message)
    return re.sub("|".join(LABELS), lambda option: LABELS[option[0]], message)


def wrote(files: list[Path]) -> str:
    return f"Wrote {files[0]} to {files[-1].name}" if files[1:] else f"Wrote {files[0]}"
