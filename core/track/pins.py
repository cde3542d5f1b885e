"""An artist's pins on frames: where they put the teeth, and how the frames round them follow."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from ..fit.pinned import Pins
from ..fit.pins import pin_rows
from ..fit.shape import Shape
from ..geometry.arrays import Array
from .state import AIM, SCALE, SIZE, TURN, Gaussian, Pinhole, about, least_squares, spreads

FREEDOM = (1.0, 1.0, 0.005, (4.0, 0.5, 4.0))
"""How a correction is shared out, as `spreads`: one pin shifts the head or moves the jaw, and more also turn it."""
SEEN_FRAMES, UNSEEN_FRAMES = 3.0, 20.0
"""Over about so many frames a correction dies away, where teeth were surely seen and where none were."""
ROUNDED_FRAMES = 1.5
"""And over so many it gathers speed."""
UNKNOWN = (20.0, 100.0, 0.5, (15.0, 1.0, 1.0))
"""How far from a first guess pins alone may put the teeth."""
ROUNDS = 4


def said_by(pins: Pins, camera: Pinhole, shape: Shape, state: Array) -> Gaussian:
    rows = next(pin_rows(0, camera.pose(state), pins, shape, teeth_free=False))
    return least_squares(state, rows.slopes, rows.residuals)


def on_pins(pins: Pins, camera: Pinhole, shape: Shape, expected: Gaussian) -> Gaussian:
    belief = expected
    for _ in range(ROUNDS):
        belief = expected * said_by(pins, camera, shape, belief.mean)
    return belief


def rough_state(pins: Pins, shape: Shape) -> Array:
    """The face, square to the camera, that best puts several pinned points on their pins."""
    points, pixels = shape.vertices[pins.slot, pins.vertex][:, ::2] @ [1, -1j], pins.pixels @ [1, 1j]
    zoom, origin = np.linalg.lstsq(np.c_[points, np.ones(len(points))], pixels, rcond=None)[0]
    state = np.zeros(SIZE)
    state[TURN][2], state[AIM], state[SCALE] = np.angle(zoom), (origin.real, origin.imag), np.log(abs(zoom) + 1e-2)
    return state


def placed(pins: Pins, camera: Pinhole, shape: Shape) -> Array:
    """The state by several pins alone."""
    state = rough_state(pins, shape)
    return on_pins(pins, camera, shape, about(state, spreads(state, *UNKNOWN))).mean


def corrected(
    states: Array, confidence: Array, held: Array, pins: Mapping[int, Pins], camera: Pinhole, shape: Shape
) -> Array:
    """States (n, SIZE) with the least and smoothest change that puts those with `pins`, by index, on them.

    Those that are `held` (n,) stay. The change is added to the track, so the motion keeps its own detail.
    """
    at = sparse.eye_array(len(states), format="csr")
    speeds = at[1:] - at[:-1]
    bends = ROUNDED_FRAMES * (speeds[1:] - speeds[:-1])
    staying = np.where(held, 1e6, confidence / SEEN_FRAMES**2 + 1 / UNSEEN_FRAMES**2)
    along = speeds.T @ speeds + bends.T @ bends + sparse.diags_array(staying)
    stiffness, moved = sparse.kron(along, np.diag(spreads(states[min(pins)], *FREEDOM) ** -2.0)), states
    for _ in range(ROUNDS):
        blocks, pulls = np.zeros((len(states), SIZE, SIZE)), np.zeros_like(states)
        for i, own in pins.items():
            said = said_by(own, camera, shape, moved[i])
            blocks[i], pulls[i] = said.precision, said.precision @ (said.mean - states[i])
        hessian = stiffness + sparse.bsr_array((blocks, np.arange(len(states)), np.arange(len(states) + 1)))
        moved = states + spsolve(hessian.tocsc(), pulls.ravel()).reshape(-1, SIZE)
    return moved
