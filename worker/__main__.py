"""Starts the worker from an installed extension, whose folder has any name and is not on the path."""

import importlib
import importlib.util
import sys
from pathlib import Path

spec = importlib.util.spec_from_file_location("hoofprint", Path(__file__).resolve().parents[1] / "__init__.py")
assert spec
sys.modules["hoofprint"] = importlib.util.module_from_spec(spec)
importlib.import_module("hoofprint.worker.server").serve()
