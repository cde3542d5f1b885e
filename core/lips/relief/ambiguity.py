"""An orthographic view cannot tell z from λz + μx + νy + τ. These take that freedom out of depth videos.

Videos are (..., frames, height, width), and `weight` says how much each point counts. The training loss calls these
on torch's tensors too, so they use only what those share with numpy's arrays.
"""  # noqa: RUF002

from ...geometry.arrays import Array

FRAME, VIDEO = (-2, -1), (-3, -2, -1)
TINY = 1e-12


def flattened(values: Array, weight: Array) -> Array:
    """Return each frame with its best plane subtracted."""
    ones = weight[..., :1, :, :] * 0 + 1
    done: list[tuple[Array, Array]] = []
    for direction in (ones, ones.cumsum(-1), ones.cumsum(-2)):
        for earlier, dual in done:
            direction = direction - earlier * (direction * dual).sum(axis=FRAME, keepdims=True)
        # A frame with nothing to see, or only a line, leaves a direction open.
        dual = weight * direction / ((weight * direction**2).sum(axis=FRAME, keepdims=True) + 1e-6)
        values = values - direction * (values * dual).sum(axis=FRAME, keepdims=True)
        done.append((direction, dual))
    return values


def rms(values: Array, weight: Array, axis: tuple[int, ...] = VIDEO) -> Array:
    """Return the weighted root mean square. It is never quite zero and keeps its axes, so it can divide the values."""
    total = (weight * values**2).sum(axis=axis, keepdims=True)
    return (total / (weight.sum(axis=axis, keepdims=True) + TINY) + TINY) ** 0.5


def normalised(depth: Array, weight: Array) -> Array:
    """Return the one depth video that stands for all its transforms with a positive scale."""
    flat = flattened(depth, weight)
    return flat / rms(flat, weight)
