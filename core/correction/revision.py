"""A result as the solver's unknowns, and their changes written back into a copy of it."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import roma
import torch
from torch import Tensor

from ..body.model import posed_vertices, quats_of, rotations_of
from ..body.skeleton import JOINT_NAMES
from ..motion.estimate import ANGLES, HIGHEST, LOWEST, PELVIS, PER_FRAME, Estimate
from ..motion.known import NO_SHAPE, KnownHorse
from ..motion.survey import Survey
from ..raster import project
from ..result import Evidence, Motion, Result, rows_of
from .corrections import BonePin

FADING_S = 0.25


class Revision:
    """Only changes are written, so what the solver's joints cannot say of the raw motion is kept."""

    def __init__(self, raw: Result, evidence: Evidence) -> None:
        self.raw, self.known = raw, KnownHorse(raw.horse)
        self.result = replace(raw, evidence=evidence, motion=deepcopy(raw.motion))
        # A user's world may have its origin far away, where the fit's precision would not do.
        self._origin = raw.motion.pelvis_positions[0] * np.array([1, 1, 0], np.float32)
        poses, values = torch.tensor(raw.camera.T_world_camera).float(), self._values_of(raw.motion)
        values[:, ANGLES.start] = torch.from_numpy(np.unwrap(values[:, ANGLES.start].numpy()))
        focal_px, positions = torch.tensor(raw.camera.focal_px).float(), poses[:, :3, 3] - torch.tensor(self._origin)
        contacts = torch.zeros(len(values), 4) if raw.motion.contacts is None else torch.tensor(raw.motion.contacts)
        survey = Survey.of(focal_px, poses[:, :3, :3], positions)
        self.before = Estimate(values, contacts.float(), NO_SHAPE, 1 / raw.horse.withers_height, 1.0, survey)

    def posed_by(self, pins: list[BonePin]) -> Estimate:
        """Their one frame. A pinned bone's own pose goes before what another pin holds of it."""
        row = pins[0].frame - self.raw.footage.first_frame
        motion, before = rows_of(self.raw.motion, [row]), self.before.of_frames(slice(row, row + 1))
        quats = {name: quat for pin in pins for name, quat in pin.quats.items()}
        for name, quat in (quats | {pin.bone: pin.quats[pin.bone] for pin in pins}).items():
            motion.quats_parent_joint[0, JOINT_NAMES.index(name)] = quat
        motion.pelvis_positions[0] = next((pin for pin in pins if pin.bone == JOINT_NAMES[0]), pins[-1]).pelvis
        values = self._values_of(motion)
        values[:, ANGLES.start] += 2 * torch.pi * ((before.values - values)[:, ANGLES.start] / (2 * torch.pi)).round()
        return replace(before, values=values)

    def write(self, rows: np.ndarray, values: Tensor, pins: tuple[BonePin, ...]) -> None:
        """Take the solver's `values` for these rows, and bring the pinned bones exactly to their poses."""
        raw, motion, old = self.raw.motion, self.result.motion, self.before.values[rows]
        changes = self.known.rotations(values[:, ANGLES]) @ self.known.rotations(old[:, ANGLES]).mT
        rotations = changes @ rotations_of(raw.quats_parent_joint[rows])
        for bone in {pin.bone for pin in pins}:
            joint = JOINT_NAMES.index(bone)
            rotations[:, joint] = self._brought(rotations[:, joint], rows, [pin for pin in pins if pin.bone == bone])
        quats = quats_of(rotations)
        signs = np.where((quats * raw.quats_parent_joint[rows]).sum(2, keepdims=True) < 0, -1, 1)
        motion.quats_parent_joint[rows] = signs * quats
        steps = (values - old)[:, PELVIS].numpy() * self.raw.horse.withers_height
        motion.pelvis_positions[rows] = raw.pelvis_positions[rows] + steps

    def pixels(self, row: int) -> Tensor:
        """[public landmarks, 2] From the picture's centre, as the scene will show them."""
        horse, camera = self.result.horse, self.result.camera
        points = posed_vertices(horse, self.result.motion, [row])[0][horse.landmark_vertices].mean(1)
        return torch.from_numpy(project(points, camera.T_world_camera[row], camera.focal_px[row], (0, 0))[:, :2])

    def _brought(self, rotations: Tensor, rows: np.ndarray, pins: list[BonePin]) -> Tensor:
        """A user may turn a bone past its limits, or about an axis that the solver's joint lacks."""
        footage = self.raw.footage
        if not (pins := [pin for pin in pins if pin.frame - footage.first_frame in rows]):
            return rotations
        places = np.searchsorted(rows, [pin.frame - footage.first_frame for pin in pins])
        wanted = rotations_of(np.array([pin.quats[pin.bone] for pin in pins], np.float32))
        times_s = torch.tensor(footage.true_times_s[rows])
        away = ((times_s[:, None] - times_s[places]).abs() / FADING_S).clamp(max=1)
        shares = (1 - away) ** 3 * (1 + 3 * away)
        turns = shares @ torch.linalg.solve(
            shares[places], roma.rotmat_to_rotvec(wanted @ rotations[places].mT).double()
        )
        return roma.rotvec_to_rotmat(turns.float()) @ rotations

    def _values_of(self, motion: Motion) -> Tensor:
        values = torch.zeros(len(motion.confidence), PER_FRAME)
        values[:, PELVIS] = torch.tensor(motion.pelvis_positions - self._origin) / self.raw.horse.withers_height
        values[:, ANGLES] = self.known.angles_of(motion).clamp(LOWEST, HIGHEST)
        return values
