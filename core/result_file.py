"""The result file: a compressed npz with one array per field. Standard library and numpy only: Blender imports it."""

import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from io import BytesIO
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from .errors import HoofprintError
from .result import Result

FORMAT_VERSION = 1
RESULT_SUFFIX = ".hoofprint.npz"


def save_result(result: Result, path: Path) -> None:
    """Write the file whole, or leave whatever was at `path`."""
    draft = path.with_name(f".{os.getpid()}{RESULT_SUFFIX}")
    try:
        _write(result, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def load_result(path: Path) -> Result:
    try:
        return result_from_bytes(Path(path).read_bytes(), str(path))
    except OSError as error:
        raise HoofprintError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error


def result_to_bytes(result: Result) -> bytes:
    _write(result, file := BytesIO())
    return file.getvalue()


def result_from_bytes(content: bytes, name: str) -> Result:
    """`name` is what to call it in a message."""
    try:
        with np.load(BytesIO(content), allow_pickle=False) as arrays:
            if (version := int(arrays["format_version"])) > FORMAT_VERSION:
                raise HoofprintError(
                    f"{name} has format version {version}, and this Hoofprint reads up to {FORMAT_VERSION}. "
                    "Update Hoofprint."
                )
            return _assemble(Result, arrays)
    except (OSError, EOFError, KeyError, TypeError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise HoofprintError(
            f"{name} is damaged or is not a Hoofprint result. Reconstruct the footage again."
        ) from error


def _write(result: Result, file: Path | BytesIO) -> None:
    np.savez_compressed(file, **{"format_version": FORMAT_VERSION, **_flatten(result)})


def _flatten(record: Any, prefix: str = "") -> dict[str, Any]:
    """Nested dataclasses -> {"motion.confidence": array, ...}. A field that is None is left out."""
    arrays = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if is_dataclass(value):
            arrays |= _flatten(value, f"{prefix}{field.name}.")
        elif value is not None:
            arrays[prefix + field.name] = value
    return arrays


def _assemble(record_type: Any, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Any:
    """The inverse of `_flatten`. A field that is absent takes its default, so older files still open."""
    values, hints = {}, get_type_hints(record_type)
    for field in fields(record_type):
        key, hint = prefix + field.name, hints[field.name]
        optional = NoneType in get_args(hint)
        field_type = get_args(hint)[0] if optional else hint
        if any(name.startswith(f"{key}.") for name in arrays):
            values[field.name] = _assemble(field_type, arrays, f"{key}.")
        elif key in arrays and get_origin(field_type) is tuple:
            values[field.name] = tuple(arrays[key].tolist())
        elif key in arrays:
            values[field.name] = arrays[key] if field_type is np.ndarray else field_type(arrays[key].item())
        elif optional and field.default is MISSING:
            values[field.name] = None
    return record_type(**values)
