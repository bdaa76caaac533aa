"""Blender ships no types for this module."""

from typing import Any

def __getattr__(name: str) -> Any: ...
