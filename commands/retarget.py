"""`hoofprint retarget`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from tyro.conf import arg

from .common import HorseName, SceneFile, attempt


@dataclass(frozen=True)
class Retarget:
    """Put a saved horse's motion on another four-legged rig, or that rig's motion on the horse."""

    scene: SceneFile
    """A scene with a horse."""
    rig: Annotated[str, arg(metavar="RIG")]
    """A .glb, .gltf, .fbx or .blend file, or "rigify" for Rigify's horse."""
    output: Annotated[Path, arg(aliases=["-o"], metavar="OUT")]
    """A .blend file gets the scene with the rig. A .glb, .gltf or .fbx file gets the animated rig alone."""
    map: Annotated[Path | None, arg(metavar="FILE", help_behavior_hint="(default: guessed)")] = None
    """The rig's bone map, as --save-map or the panel saves it."""
    save_map: Annotated[Path | None, arg(metavar="FILE", help_behavior_hint="")] = None
    """Write the bone map that was used, to edit or use again."""
    reverse: bool = False
    """The horse plays the rig's action, and OUT gets the horse."""
    action: Annotated[str | None, arg(metavar="NAME", help_behavior_hint="(default: what it plays)")] = None
    """Which of the horse's actions, or with --reverse of the rig's."""
    armature: Annotated[str | None, arg(metavar="NAME", help_behavior_hint="(default: the four-legged one)")] = None
    """Which armature of RIG."""
    horse: HorseName = None
    """Which horse of the scene."""
    overwrite: bool = False
    """Replace files that exist."""

    def run(self) -> int:
        return attempt(self.scene, self._write)

    def _write(self) -> list[Path]:
        from ..scene.retarget.saved import Request, retarget_file

        request = Request(
            self.rig, self.map, self.save_map, self.horse, self.armature, self.reverse, self.action, self.overwrite
        )
        paths, notices = retarget_file(self.scene, self.output, request)
        for notice in notices:
            print(notice, file=sys.stderr)
        return paths
