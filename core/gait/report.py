"""From visits' findings to the report's four files."""

import json
from hashlib import sha256
from pathlib import Path

from ..drafts import drafts_of
from ..errors import HoofprintError
from .page import page_of
from .tables import joints_csv, strides_csv, summary_of
from .visits import Findings

FILES = PAGE, SUMMARY, STRIDES, JOINTS = "gait.html", "gait.json", "strides.csv", "joints.csv"
_HASHES = "hoofprint_sha256"


def write_report(findings: list[Findings], folder: Path, overwrite: bool = False) -> list[Path]:
    """Write `FILES`. They replace an earlier report, but without `overwrite` none that was edited or is not ours."""
    if not findings:
        raise HoofprintError("A gait report needs a visit. Give a result file or a scene.")
    texts = {PAGE: page_of(findings), STRIDES: strides_csv(findings), JOINTS: joints_csv(findings)}
    contents = {name: text.encode(errors="replace") for name, text in texts.items()}  # a file's name may be no Unicode
    summary = {
        "gait": findings[0].gait,
        "lead": findings[0].lead,
        "visits": [summary_of(each) for each in findings],
        _HASHES: {name: sha256(content).hexdigest() for name, content in contents.items()},
    }
    contents[SUMMARY] = json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n"
    paths = [folder / name for name in FILES]
    with drafts_of(paths, overwrite=True) as drafts:
        if not overwrite:
            _protect(paths)
        for draft, name in zip(drafts, FILES, strict=True):
            draft.write_bytes(contents[name])
    return paths


def _protect(paths: list[Path]) -> None:
    try:
        hashes = dict(json.loads(paths[FILES.index(SUMMARY)].read_bytes())[_HASHES])
    except (OSError, ValueError, KeyError, TypeError):
        hashes = {}
    for path in filter(Path.exists, paths):
        ours = hashes if path.name == SUMMARY else hashes.get(path.name) == sha256(path.read_bytes()).hexdigest()
        if not ours:
            raise HoofprintError(
                f"{path} is not as Hoofprint wrote it. Choose another folder, or replace it with --overwrite."
            )
