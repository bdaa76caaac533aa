"""DeepLabCut's CSV files: its predictions for a video, and the frames that were labelled for it."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import HoofprintError

COORDS = ("x", "y", "likelihood")
LEAST_LIKELIHOOD = 0.6
"""DeepLabCut's own `pcutoff`."""
MISSING = ("", "nan", "na", "n/a", "#n/a")


@dataclass(frozen=True)
class Labels:
    frames: np.ndarray
    """[rows]"""
    points: dict[str, dict[str, np.ndarray]]
    """[rows, 2] pixels for each individual and body part; NaN where it is missing or unlikely."""


def read_labels(path: Path) -> Labels:
    rows = _rows(path)
    header = {row[0].lower(): row for _, row in rows if row[0].lower() in ("individuals", "bodyparts", "coords")}
    if not header.keys() >= {"bodyparts", "coords"}:
        raise HoofprintError(f"{path} lacks the rows bodyparts and coords. Give a CSV file that DeepLabCut wrote.")
    coords = [name.lower() for name in header["coords"]]
    columns = [column for column, name in enumerate(coords) if name in COORDS]
    body = rows[[row for _, row in rows].index(header["coords"]) + 1 :]
    if not (columns and body):
        raise HoofprintError(f"{path} holds no points. Give a CSV file that DeepLabCut wrote.")
    for line, row in rows[:1] + body:
        if len(row) <= columns[-1] and row[0].lower() != "scorer":
            raise HoofprintError(f"{path} is cut short in line {line}. Export it again.")
    frames = np.array([_frame(row[columns[0] - 1], path, line) for line, row in body])
    if len(set(frames)) < len(frames):
        raise HoofprintError(f"{path} has frame {np.bincount(frames).argmax()} twice. Give the labels of one video.")
    fields: dict[tuple[str, str], dict[str, np.ndarray]] = {}
    for column in columns:
        individual, part = (
            dict(enumerate(header.get(name, []))).get(column, "") for name in ("individuals", "bodyparts")
        )
        numbers = np.array([_number(row[column], path, line) for line, row in body])
        fields.setdefault((individual, part), {})[coords[column]] = numbers
    points: dict[str, dict[str, np.ndarray]] = {}
    for (individual, part), field in fields.items():
        if not field.keys() >= {"x", "y"}:
            raise HoofprintError(f"{path} lacks x or y for {part or 'a body part'}. Export it again.")
        likely = field.get("likelihood", np.ones(len(body))) >= LEAST_LIKELIHOOD
        pixels = np.c_[field["x"], field["y"]] + 0.5  # DeepLabCut's first pixel has its centre at 0
        points.setdefault(individual, {})[part] = np.where(likely[:, None], pixels, np.nan)
    return Labels(frames, points)


def _rows(path: Path) -> list[tuple[int, list[str]]]:
    """From the header on, with their line numbers. A spreadsheet may have saved them with another separator."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        start = re.search(r'^\s*"?(?:scorer|individuals|bodyparts)"? *([,;\t|])', text, re.IGNORECASE | re.MULTILINE)
        if not start:
            raise csv.Error
        lines = enumerate(csv.reader(text[start.start() :].splitlines(), delimiter=start[1]), 1)
        skipped = text.count("\n", 0, start.start())
        return [(skipped + line, [cell.strip() for cell in row]) for line, row in lines if "".join(row).strip()]
    except OSError as error:
        raise HoofprintError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    except csv.Error as error:
        raise HoofprintError(
            f"{path} is no CSV file of DeepLabCut's in UTF-8. Analyse the video with save_as_csv=True."
        ) from error


def _frame(cell: str, path: Path, line: int) -> int:
    """A number, or the name of a labelled picture, such as img042.png."""
    if not (match := re.fullmatch(r"(\d{1,9})(?:[.,]0+)?|.*?(\d{1,9})\.[A-Za-z]+", cell)):
        raise HoofprintError(f"{path} has {cell!r} for a frame in line {line}. Give its number, counted from 0.")
    return int(match[1] or match[2])


def _number(cell: str, path: Path, line: int) -> float:
    try:
        return np.nan if cell.lower() in MISSING else float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise HoofprintError(f"{path} has {cell!r} in line {line}. Give a number, or leave it empty.") from None
