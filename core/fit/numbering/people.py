"""Group photos by person, from the log odds (n, n) that each two show the same one. Their diagonal is 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from ...detect.face import same_person_odds
from ...geometry.arrays import Array
from ..view import PosedView


@dataclass(frozen=True)
class PeopleSettings:
    """Costs are negative log probabilities."""

    second_person: float = 4.0  # Of the photos' showing more than one person,
    further_person: float = 2.0  # and then of each one more. Photos that say nothing of each other stay together.
    retake: float = 2.5  # Of a second photo of the same biting surfaces, which few people's own sets have.
    neighbours: int = 4  # Photos repeat each other, so each has at most this many others' worth of weight.


SETTINGS = PeopleSettings()


def pair_odds(a: PosedView, b: PosedView, by_teeth: float) -> float:
    """Return the log odds that two photos show one person, given the odds by their teeth.

    Biting surfaces and outer faces have little in common but their numbers, so if either photo is miscounted, as the
    detector expects some to be, their disagreeing says nothing.
    """
    if a.pose.is_occlusal != b.pose.is_occlusal:
        counted = a.observation.certainty * b.observation.certainty
        by_teeth = float(logsumexp([0, by_teeth], b=[1 - counted, counted]))
    if a.evidence.mount:
        return by_teeth
    retaken = a.pose.is_occlusal and b.pose.is_occlusal and bool(set(a.contours.teeth) & set(b.contours.teeth))
    return by_teeth + same_person_odds(a.observation.face, b.observation.face) - (SETTINGS.retake if retaken else 0)


def group_by_person(odds: Array, vouched: Sequence[bool]) -> list[list[int]]:
    """Return the likeliest of the groupings that joining the closest two groups passes through, largest group first.

    A group with a photo that the artist has `vouched` for joins the largest in any case.
    """
    groups, cost, passed = [[i] for i in range(len(vouched))], 0.0, []
    while len(groups) > 1:
        passed.append((cost + SETTINGS.second_person + SETTINGS.further_person * (len(groups) - 2), groups))
        members = np.array([np.isin(range(len(odds)), group) for group in groups], float)
        sizes = members.sum(axis=1)
        repeats = np.sqrt(np.minimum.outer(sizes, sizes)) * np.maximum(
            1, np.maximum.outer(sizes, sizes) / SETTINGS.neighbours
        )
        gains = np.where(np.eye(len(groups)), -np.inf, members @ odds @ members.T / repeats)
        a, b = np.unravel_index(gains.argmax(), gains.shape)
        cost -= gains[a, b]
        groups = [group for i, group in enumerate(groups) if i not in (a, b)] + [sorted(groups[a] + groups[b])]
    groups = sorted(min([(cost, groups), *passed], key=lambda each: each[0])[1], key=lambda group: (-len(group), group))
    others = [group for group in groups[1:] if not any(vouched[i] for i in group)]
    return [sorted(i for group in groups if group not in others for i in group), *others]


def stranger_chances(odds: Array, mixed: bool = False) -> Array:
    """Return the chance that each photo of one group is after all someone else's, given the group's own odds.

    That is likelier where the photos are known to be `mixed`.
    """
    cost = SETTINGS.further_person if mixed else SETTINGS.second_person
    repeats = max(1, (len(odds) - 1) / SETTINGS.neighbours)
    return expit(-odds.sum(axis=1) / repeats - cost) * (len(odds) > 1)


def has_majority(largest: int, others: Sequence[int]) -> bool:
    """Return whether a group of this size is the one to fit: larger than any other, and as large as all of them."""
    return largest > max(others, default=0) and largest >= sum(others)
