"""Cryptomatte: at each pixel, the hashed names of what covers it most, and the share that each covers."""

import json
from collections.abc import Iterable, Mapping

import numpy as np

from ...geometry.arrays import Array

LAYER = "CryptoObject"
RANKS = 4
"""No more than two teeth of each row, or the gums between them, meet in one pixel."""
CHANNELS = [f"{LAYER}{pair:02d}.{channel}" for pair in range(RANKS // 2) for channel in "RGBA"]


def header(names: Iterable[str]) -> dict[str, str]:
    """Return the EXR attributes by which a reader finds the layer, and these names in it."""
    manifest = json.dumps({name: f"{id_bits(name):08x}" for name in sorted(names)}, separators=(",", ":"))
    values = {"name": LAYER, "hash": "MurmurHash3_32", "conversion": "uint32_to_float32", "manifest": manifest}
    return {f"cryptomatte/{id_bits(LAYER) >> 4:07x}/{key}": value for key, value in values.items()}


def ranked(coverage: Mapping[str, Array], shape: tuple[int, ...]) -> Array:
    """Return the CHANNELS (h, w, 8), an ID and a share in turn, from the share (h, w) that each name covers."""
    ids, shares = np.zeros((2, RANKS, *shape), np.float32)
    for name, own in coverage.items():
        at = np.nonzero(own)
        share, its = own[at], np.full(len(at[0]), id_bits(name), np.uint32).view(np.float32)
        for rank_ids, rank_shares in zip(ids, shares, strict=True):
            held, held_ids = rank_shares[at], rank_ids[at]
            rank_shares[at], rank_ids[at] = np.maximum(share, held), np.where(share > held, its, held_ids)
            share, its = np.minimum(share, held), np.where(share > held, held_ids, its)
    return np.dstack([each for pair in zip(ids, shares, strict=True) for each in pair])


def id_bits(name: str) -> int:
    """Return a name's hash, as the bits of a float that is neither denormal, infinite nor NaN."""
    bits = murmur3(name.encode())
    return bits ^ 1 << 23 if bits >> 23 & 255 in (0, 255) else bits


def murmur3(data: bytes) -> int:
    """Return MurmurHash3's 32 bits, with a seed of 0."""

    def rotated(word: int, bits: int) -> int:
        word %= 2**32
        return (word << bits | word >> 32 - bits) % 2**32

    state = 0
    for start in range(0, len(data), 4):
        block = data[start : start + 4]
        state ^= rotated(int.from_bytes(block, "little") * 0xCC9E2D51, 15) * 0x1B873593 % 2**32
        if len(block) == 4:
            state = (rotated(state, 13) * 5 + 0xE6546B64) % 2**32
    state ^= len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor % 2**32
    return state
