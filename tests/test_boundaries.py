"""Blender's Python has no torch, and the worker's has no bpy."""

import ast
import sys
from importlib.util import resolve_name

import pytest

BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu"}


def imports_of(path, repository):
    """The absolute name of everything that a file may import, at its top or in a function."""
    package = ".".join(["hoofprint", *path.relative_to(repository).parent.parts])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level or not node.module.startswith("hoofprint"), f"{path} must import relatively"
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def libraries_reached(paths, repository):
    """The third-party libraries that these files import, or any of our files that they import."""
    waiting, seen, libraries = list(paths), set(), set()
    while waiting:
        seen.add(path := waiting.pop())
        for top, *parts in (name.split(".") for name in imports_of(path, repository)):
            libraries.add(top)
            for depth in range(len(parts) if top == "hoofprint" else 0):
                module = repository.joinpath(*parts[: depth + 1])
                waiting += [
                    p for p in (module.with_suffix(".py"), module / "__init__.py") if p.exists() and p not in seen
                ]
    return libraries - {"hoofprint"} - sys.stdlib_module_names


def test_core_and_the_worker_never_import_blender(repository):
    reached = libraries_reached([*repository.glob("core/**/*.py"), *repository.glob("worker/*.py")], repository)
    assert "torch" in reached and not reached & BLENDER


@pytest.mark.parametrize("package", ["scene", "operators", "panels"])
def test_the_blender_side_imports_only_what_blender_brings(repository, package):
    assert {"bpy", "numpy"} <= libraries_reached(repository.glob(f"{package}/*.py"), repository) <= BLENDER | {"numpy"}
