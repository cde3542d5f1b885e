"""Straightening: a person's own teeth, unchanged in shape, on a smooth arch and in contact."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
from scipy.spatial.transform import Rotation

from ..geometry.arrays import Array, smoothstep, unit
from ..model.design import Treatment
from ..model.numbers import ARCH, ROWS, Row, place_of
from .arch import Arch, arch_of
from .draft import Draft
from .measures import CROWN, Tooth
from .parting import RigidTooth, parted
from .smile import frontal_view

TOUCHING_MM, CLOSED_MM = 0.03, 4.0
"""Neighbours end this far apart. The place of a missing tooth is kept if it is wider than the second."""
SIGMA_GAP_MM, SIGMA_BULGE_MM, SIGMA_SLIDE_MM = 0.02, 1.0, (3.0, 3.0, 3.0, 2.0, 1.5, 0.6, 0.5)
"""Gaps are closed by bulging the front of the arch and by sliding teeth, each by about this much, by its place."""
EDGES_LEVELLED = 0.8
"""A tooth goes this share of the way to the height at which its edge would be level, as its gum goes with it."""
ASTRAY_MM = 1.5
"""A back tooth that stands nearer to the arch than this is as straight as photos can tell."""
CROOKED_MM, OPEN_MM = (0.25, 0.55), 0.3
"""A front tooth is set right as it is this far out of line with the incisors. A gap this wide is closed."""
FROM_THE_SIDE = 1.8
"""Without a frontal picture, it must be this many times as far."""
STILL_MM = 0.12
"""A tooth that would move less stays."""
ROUNDS = 3


def straightened(draft: Draft, treatment: Treatment) -> Draft:
    """A back tooth stays unless it is seen to be astray, and so does a row of which nothing is seen."""
    moved: dict[int, Array] = {}
    for row in ROWS if treatment["amount"] else ():
        teeth = draft.row(row)
        if not (seen := draft.person.seen & teeth.keys()):
            continue
        arch = arch_of(row, teeth, seen)
        astray = {fdi for fdi in seen if _astray_mm(arch, fdi, teeth[fdi]) > ASTRAY_MM}
        last = min(max(map(place_of, seen)), max([3, *map(place_of, astray)]))
        if chosen := [fdi for fdi in teeth if fdi in treatment.teeth and place_of(fdi) <= last]:
            doubt = 1.0 if frontal_view(draft.person) or not draft.person.views else FROM_THE_SIDE
            ideal = _lined_up(row, arch, teeth, chosen, doubt)
            chosen = [fdi for fdi in chosen if _apart_mm(teeth[fdi], ideal[fdi]) > STILL_MM]
            moved |= {fdi: _part_way(teeth[fdi], ideal[fdi], treatment["amount"]).vertices for fdi in chosen}
    if not moved:
        return draft.remarking("The teeth are as straight as can be told already") if treatment["amount"] else draft
    return draft.with_teeth(parted(moved, draft.mouth.tooth_vertices, draft.person.prior))


def _astray_mm(arch: Arch, fdi: int, tooth: Tooth) -> float:
    """Return how far a crown stands from the arch, as seen from the bite."""
    ideal = arch.placed(fdi, tooth, arch.along(fdi, tooth.centre))
    return _apart_mm(ideal, tooth, np.s_[:2])


def _apart_mm(one: Tooth, other: Tooth, axes: slice = np.s_[:]) -> float:
    """Return the root mean square distance between two places of a crown, along these of X, Y and Z."""
    return float(np.linalg.norm((one.vertices - other.vertices)[CROWN, axes]) / np.sqrt(len(CROWN)))


def _corrections(arch: Arch, teeth: Mapping[int, Tooth], doubt: float) -> dict[int, Array]:
    """Return the turn and shift (6,) that set each tooth in line, in its own axes.

    What the incisors have in common is the person's own, or the photo's error of depth, and is left as it is.
    """
    full = {}
    for fdi, tooth in teeth.items():
        ideal = arch.placed(fdi, tooth, arch.along(fdi, tooth.centre))
        shift = ideal.centre - tooth.centre + [0, 0, (1 - EDGES_LEVELLED) * (tooth.zenith[2] - ideal.zenith[2])]
        full[fdi] = np.r_[Rotation.from_matrix(tooth.axes @ ideal.axes.T).as_rotvec(), tooth.axes @ shift]
    incisors = [each for fdi, each in full.items() if place_of(fdi) <= 2]
    common = np.median(incisors, axis=0) if len(incisors) > 2 else 0
    return {fdi: (each - common) * _crookedness(fdi, teeth[fdi], each - common, doubt) for fdi, each in full.items()}


def _crookedness(fdi: int, tooth: Tooth, correction: Array, doubt: float) -> float:
    """Return from 0 to 1 how surely a tooth is out of line. Behind the incisors, only its shift counts."""
    mm = _apart_mm(tooth, _corrected(tooth, correction)) if place_of(fdi) <= 2 else np.linalg.norm(correction[3:]) / 2
    return float(smoothstep(np.array(mm / doubt), *CROOKED_MM))


def _corrected(tooth: Tooth, correction: Array) -> Tooth:
    turn = Rotation.from_rotvec(correction[:3]).as_matrix()
    return tooth.placed(tooth.centre + correction[3:] @ tooth.axes, turn.T @ tooth.axes)


def _lined_up(row: Row, arch: Arch, teeth: Mapping[int, Tooth], chosen: list[int], doubt: float) -> dict[int, Tooth]:
    """Solve for each chosen tooth's distance along the arch, and for how far its front must bulge to hold them all."""
    start = np.array([arch.along(fdi, teeth[fdi].centre) for fdi in chosen])
    back_mm = max(abs(arch.lengths[ARCH[row].index(fdi)]) for fdi in chosen) + 8
    bulges = {fdi: np.cos(np.pi / 2 * along / back_mm) for fdi, along in zip(chosen, start, strict=True)}
    sigmas = np.array([*(SIGMA_SLIDE_MM[place_of(fdi) - 1] for fdi in chosen), SIGMA_BULGE_MM])
    solids, state = {fdi: RigidTooth(tooth.vertices) for fdi, tooth in teeth.items()}, np.zeros(len(chosen) + 1)

    upright = {fdi: _corrected(teeth[fdi], each) for fdi, each in _corrections(arch, teeth, doubt).items()}

    def placed() -> dict[int, Tooth]:
        new = dict(teeth)
        for fdi, along, slide in zip(chosen, start, state[:-1], strict=True):
            tangent = arch.tangent(along + slide / 2)
            new[fdi] = upright[fdi].shifted(slide * tangent + state[-1] * bulges[fdi] * np.cross(tangent, [0, 0, 1]))
        return new

    kept_mm: dict[tuple[int, int], float] = {}
    for _ in range(ROUNDS):
        now, rows, wanted = placed(), [np.diag(1 / sigmas)], [-state / sigmas]
        for a, b in pairwise(teeth):
            way = unit((now[b].centre - now[a].centre) * [1, 1, 0])
            gap_mm = solids[b].gap_mm(now[a].vertices[CROWN], way, now[b].vertices)
            is_next = ARCH[row].index(b) - ARCH[row].index(a) == 1
            if (a in chosen or b in chosen) and gap_mm < (np.inf if is_next else CLOSED_MM):
                slope = np.zeros_like(state)
                for fdi, sign in ((a, -1), (b, 1)):
                    if fdi in chosen:
                        tangent = arch.tangent(start[i := chosen.index(fdi)] + state[i])
                        slope[[i, -1]] += sign * np.array([tangent, bulges[fdi] * np.cross(tangent, [0, 0, 1])]) @ way
                rows.append(slope[None] / SIGMA_GAP_MM)
                wanted.append(np.array([kept_mm.setdefault((a, b), _kept_mm(gap_mm)) - gap_mm]) / SIGMA_GAP_MM)
        state += np.linalg.lstsq(np.vstack(rows), np.concatenate(wanted), rcond=None)[0]
    return placed()


def _kept_mm(gap_mm: float) -> float:
    """Return the gap that neighbours are to end with. One too narrow to see stays, so that neither need move."""
    return gap_mm if 0 < gap_mm < OPEN_MM else TOUCHING_MM


def _part_way(tooth: Tooth, ideal: Tooth, amount: float) -> Tooth:
    turn = Rotation.from_rotvec(amount * Rotation.from_matrix(ideal.axes.T @ tooth.axes).as_rotvec())
    return tooth.placed(tooth.centre + amount * (ideal.centre - tooth.centre), turn.apply(tooth.axes))
