"""The path over the ground, and the trunk above it."""

from dataclasses import dataclass

import numpy as np

from .plan import Plan, Varying

GRAVITY = 9.81 / 1.6
TRUNK_CENTRE_X = -0.3


def integral(rates: np.ndarray, times_s: np.ndarray) -> np.ndarray:
    """Since time 0."""
    total = np.append(0, np.cumsum(np.diff(times_s) * (rates[1:] + rates[:-1]) / 2))
    return total - np.interp(0, times_s, total)


@dataclass(frozen=True)
class Course:
    """The trunk's centre, which passes the origin at time 0 facing +X. Each array is sampled at `times_s`."""

    times_s: np.ndarray
    speeds: np.ndarray
    turning: np.ndarray
    """Radians a second, to the left."""
    headings: np.ndarray
    places: np.ndarray
    """x + iy"""

    @classmethod
    def of(cls, times_s: np.ndarray, speeds: np.ndarray, turning: np.ndarray, pivot: float = 0.0) -> "Course":
        """`pivot` is how far ahead of the centre the point lies that does not move sideways in a turn."""
        headings = integral(turning, times_s)
        places = integral((speeds - 1j * pivot * turning) * np.exp(1j * headings), times_s)
        return cls(times_s, speeds, turning, headings, places)

    @classmethod
    def straight(cls, speed: float) -> "Course":
        return cls.of(np.array([-1e4, 1e4]), np.full(2, speed), np.zeros(2))

    def at(self, values: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        return np.interp(times_s, self.times_s, values)

    def carry(self, points: np.ndarray, times_s: np.ndarray) -> np.ndarray:
        """[3] or [times, 3] in the resting horse's axes -> [times, 3] in the world."""
        facing = np.exp(1j * self.at(self.headings, times_s))
        ground = self.at(self.places, times_s) + (points[..., 0] - TRUNK_CENTRE_X + 1j * points[..., 1]) * facing
        return np.column_stack([ground.real, ground.imag, np.broadcast_to(points[..., 2], ground.shape)])


STILL = Course.straight(0.0)


def place_trunk(plan: Plan, course: Course, fore_rise: np.ndarray, hind_rise: np.ndarray, tuck: Varying = 0.0) -> None:
    """Carry the trunk with scapulae and hips this far above their standing heights, and the loins flexed by `tuck`."""
    speed, turning, heading = (course.at(of, plan.times_s) for of in (course.speeds, course.turning, course.headings))
    lean = -np.arctan(speed * turning / GRAVITY)
    pelvis, hip, scapula = (plan.joint(name) * (1, 0, 1) for name in ("Pelvis", "LBLeg1", "LScapula"))
    pitch = np.arcsin(((hind_rise - fore_rise) / (scapula[0] - hip[0])).clip(-0.98, 0.98))
    # Flexing the loins lifts the back ahead of them; the trunk tips down to make up for it.
    pelvis_pitch = pitch - 0.62 * np.radians(tuck)
    ahead, _, above = pelvis - hip
    x = pelvis[0] + 0.3 * (1 - np.cos(pitch))
    # Leaning lifts the outer legs, which must still reach the floor.
    z = hip[2] + hind_rise + above * np.cos(pelvis_pitch) - ahead * np.sin(pelvis_pitch) - 0.06 * np.abs(lean)
    plan.pelvis_positions[:] = course.carry(np.column_stack([x, -z * np.sin(lean), z * np.cos(lean)]), plan.times_s)
    plan.add("Pelvis.yaw", np.degrees(heading))
    plan.add("Pelvis.pitch", np.degrees(pelvis_pitch))
    plan.add("Pelvis.roll", np.degrees(lean))
    plan.add("Spine.pitch", 0.8 * tuck)
    bend(plan, 5 * np.tanh(2.3 * turning / np.hypot(speed, 0.9)))


def bend(plan: Plan, degrees: Varying) -> None:
    """Curve the back to the left, with the shoulders staying about where they are."""
    plan.add("Pelvis.yaw", -1.3 * degrees)
    for joint in ("Spine", "Spine1", "Spine2"):
        plan.add(f"{joint}.yaw", degrees)
