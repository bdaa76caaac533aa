"""Footfalls that are borrowed from nearby steps, on the generator's true contacts."""

import numpy as np
import pytest
from scipy import ndimage

from hoofprint.core.body.model import load_body
from hoofprint.core.motion.rhythm import in_rhythm
from hoofprint.training.synthetic.sequences import random_sequence

SIDE, BEHIND = 0.5, np.pi / 2


def contacts_of(action, fps=25, seconds=4.0):
    times_s = np.arange(round(seconds * fps)) / fps
    return random_sequence(load_body().joints, times_s, np.random.default_rng(0), action).contacts.numpy()


def guess_of(contacts):
    return ndimage.gaussian_filter1d(0.005 + 0.99 * contacts, 0.4, axis=0)


def decided(guessed, heading, fps=25):
    odds = np.interp(guessed, (0, 0.5, 1), (-10, 0, 5))
    return in_rhythm(odds, guessed, np.full(len(odds), heading), np.full(len(odds) - 1, 1 / fps)) > 0


@pytest.mark.parametrize("fps", [25, 60])
@pytest.mark.parametrize(("action", "hidden_s"), [("canter_left", (1.5, 2.3)), ("tolt", (0, 4))])
def test_a_hoof_that_seems_planted_while_hidden_follows_the_other_steps_but_not_from_the_side(action, hidden_s, fps):
    """At a canter only other strides can tell, and for a leg that never shows only the other side can."""
    true = contacts_of(action, fps)
    guessed, rows = guess_of(true), slice(*(round(fps * second) for second in hidden_s))
    guessed[rows, 0] = guessed[rows, 0].clip(0.7)
    clear = ndimage.minimum_filter1d(true, 3, axis=0) == ndimage.maximum_filter1d(true, 3, axis=0)
    assert np.array_equal(decided(guessed, BEHIND, fps)[clear], true[clear])
    assert np.array_equal(decided(guessed, SIDE, fps), guessed > 0.5)


@pytest.mark.parametrize("action", ["jump", "halt", "start", "transition", "idle"])
def test_what_is_clear_stays_even_if_it_does_not_repeat(action):
    true = contacts_of(action)
    assert np.array_equal(decided(guess_of(true), BEHIND), true)


@pytest.mark.parametrize("frames", [1, 2, 3, 50])
def test_a_doubtful_standing_horse_stays_planted(frames):
    assert decided(np.random.default_rng(0).uniform(0.6, 0.8, (frames, 4)), BEHIND).all()
