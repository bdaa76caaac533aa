"""Pickles and torch checkpoints, read without running anything that they name.

Every allowed name, numpy's too, unpickles to an inert record of its arguments. Arrays are then built from their bytes.
"""

import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from ..errors import HoofprintError

STORAGES = {"Half": "<f2", "Float": "<f4", "Double": "<f8", "Bool": "?", "Byte": "u1", "Int": "<i4", "Long": "<i8"}


class _Record:
    name: str
    arguments: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *arguments: Any) -> "_Record":
        record = super().__new__(cls)
        record.arguments = arguments
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ForbiddenNameError(Exception):
    pass


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], archive: zipfile.ZipFile | None = None, folder: str = "") -> None:
        super().__init__(file, encoding="latin1")
        self._archive, self._folder = archive, folder

    def find_class(self, module: str, name: str) -> type:
        if (name := f"{module}.{name}") == "collections.OrderedDict":
            return OrderedDict
        if name not in BUILDERS and name not in MARKERS:
            raise _ForbiddenNameError(name)
        return type("Record", (_Record,), {"name": name})

    def persistent_load(self, pid: Any) -> _Record:
        """A tensor's storage, which is read only if the tensor is wanted."""
        _, kind, key, *_ = pid
        return _Record(self._archive, f"{self._folder}/data/{key}", kind.name)


def read_pickle(path: Path, keys: Collection[str]) -> dict[str, Any]:
    """Those of `keys` that a pickled dict has, as arrays, lists and dicts."""
    with reading(path), open(path, "rb") as file:
        return {key: _plain(value) for key, value in _Unpickler(file).load().items() if key in keys}


def read_tensors(path: Path, wanted: Callable[[str], bool]) -> dict[str, Any]:
    """The wanted entries of a dict that `torch.save` wrote. The keys of nested dicts are joined by dots."""
    with reading(path), zipfile.ZipFile(path) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        with archive.open(name) as file:
            entries = _Unpickler(file, archive, name.removesuffix("/data.pkl")).load()
        return {key: _plain(value) for key, value in _flattened(entries) if wanted(key)}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong within is the fault of this file."""
    try:
        yield
    except _ForbiddenNameError as error:
        raise HoofprintError(
            f"{path} names {error}, which is not on the list of what such a file may hold. Nothing in it was run. "
            "Get the file again from its source."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise HoofprintError(f"{path} cannot be opened: {error.strerror}. Check the path.") from error
    except Exception as error:  # a broken pickle can raise anything
        raise HoofprintError(f"{path} is damaged or is another kind of file. Get it again from its source.") from error


def _flattened(entries: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in entries.items():
        yield from _flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def _plain(value: Any) -> Any:
    if isinstance(value, _Record):
        return BUILDERS[value.name](value)
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple | set) else value


def _from_bytes(data: Any, dtype: _Record, shape: tuple[int, ...] = (), order: Any = "C") -> np.ndarray:
    data = _plain(data)
    data = data.encode("latin1") if isinstance(data, str) else data  # from Python 2
    return np.frombuffer(data, np.dtype(dtype.state[1] + dtype.arguments[0])).reshape(shape, order=order)


def _array(record: _Record) -> np.ndarray | list[Any]:
    _, shape, dtype, by_columns, data = record.state
    return _plain(data) if isinstance(data, list) else _from_bytes(data, dtype, shape, "F" if by_columns else "C")


def _sparse(record: _Record, by_columns: bool) -> np.ndarray:
    data, indices, starts, shape = (_plain(record.state[key]) for key in ("data", "indices", "indptr", "_shape"))
    lines = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    dense = np.zeros(shape)
    np.add.at(
        dense.reshape(-1), np.ravel_multi_index((indices, lines) if by_columns else (lines, indices), shape), data
    )
    return dense


def _tensor(record: _Record) -> np.ndarray:
    storage, offset, shape, strides, *_ = record.arguments
    archive, entry, kind = storage.arguments
    flat = np.frombuffer(archive.read(entry), STORAGES[kind.removeprefix("torch.").removesuffix("Storage")])
    steps = (index * stride for index, stride in zip(np.indices(shape, sparse=True), strides, strict=True))
    return flat[offset + sum(steps)]  # unlike strides, indices are checked against the bounds


def _in(modules: str, name: str, builder: Callable[[_Record], Any]) -> dict[str, Callable[[_Record], Any]]:
    return {f"{module}.{name}": builder for module in modules.split()}


BUILDERS = {
    **_in("numpy.core.multiarray numpy._core.multiarray", "_reconstruct", _array),
    **_in("numpy.core.multiarray numpy._core.multiarray", "scalar", lambda r: _from_bytes(*r.arguments[::-1]).item()),
    **_in("numpy.core.numeric numpy._core.numeric", "_frombuffer", lambda r: _from_bytes(*r.arguments)),
    **_in("scipy.sparse.csc scipy.sparse._csc", "csc_matrix", lambda r: _sparse(r, by_columns=True)),
    **_in("scipy.sparse.csr scipy.sparse._csr", "csr_matrix", lambda r: _sparse(r, by_columns=False)),
    **_in("chumpy.ch", "Ch", lambda r: _plain(r.state["x"])),
    **_in("copy_reg copyreg", "_reconstructor", lambda r: BUILDERS[r.arguments[0].name](r)),
    **_in("__builtin__ builtins", "set", lambda r: _plain(r.arguments[0])),
    **_in("__builtin__ builtins", "bytes", lambda r: b""),
    **_in("_codecs", "encode", lambda r: r.arguments[0].encode("latin1")),
    **_in("torch._utils", "_rebuild_tensor_v2", _tensor),
    **_in("torch._utils", "_rebuild_parameter", lambda r: _plain(r.arguments[0])),
}
"""The allow-list: each name, and how its record becomes plain data."""
MARKERS = {
    *("numpy.ndarray", "numpy.dtype", "__builtin__.object", "builtins.object"),
    *(f"torch.{kind}Storage" for kind in STORAGES),
}
"""Also allowed: names that only tell a builder what it has."""
