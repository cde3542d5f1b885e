"""The fit drawn over a photo, for a person to judge."""

import cv2
import numpy as np

from ..geometry.arrays import Array

WIDTH_PX = 1400
"""An overlay's longer side fills a screen, and keeps thin lines apart on a portrait's small mouth."""

MARGIN = 0.2
"""This share of the teeth's extent shows around them."""

COLOURS = ((0, 255, 170), (0, 170, 255))
"""Teeth alternate between two hues that no mouth has."""

MIN_NUMBERED_RADIUS_PX = 9
"""A sliver of tooth narrower than this has no room for its number."""


def overlay(pixels: Array, labels: Array) -> Array:
    """Return the mouth's part of a photo (h, w, 3), with the outlines and numbers of its label image (h, w), as RGB."""
    x, y, width, height = cv2.boundingRect(labels) if labels.any() else (0, 0, *labels.shape[::-1])
    margin = int(MARGIN * max(width, height))
    box = np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]
    pixels, labels = pixels[box], labels[box]
    scale = WIDTH_PX / max(labels.shape)
    size = [max(round(side * scale), 1) for side in labels.shape[::-1]]
    picture = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    if scale < 1:
        labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    for fdi in np.flatnonzero(np.bincount(labels.ravel())[1:]) + 1:
        _draw_tooth(picture, cv2.resize((labels == fdi) * np.uint8(255), size) > 127, fdi)
    return picture


def _draw_tooth(picture: Array, inside: Array, fdi: int) -> None:
    mask, colour = inside.view(np.uint8), COLOURS[(fdi + fdi // 10) % 2]
    cv2.polylines(
        picture, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)[0], True, colour, 1, cv2.LINE_AA
    )
    x, y, width, height = cv2.boundingRect(mask)
    room = cv2.distanceTransform(np.pad(mask[y : y + height, x : x + width], 1), cv2.DIST_L2, 3)
    _, radius, _, middle = cv2.minMaxLoc(room)
    if radius >= MIN_NUMBERED_RADIUS_PX:
        start = (x + middle[0] - 11, y + middle[1] + 4)
        for ink, thickness in (((0, 0, 0), 3), (colour, 1)):
            cv2.putText(picture, str(fdi), start, cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, thickness, cv2.LINE_AA)
