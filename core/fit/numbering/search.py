"""Choose the likeliest reading of each photo, given the others of the same person."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp

from ...detect.observation import Observation
from ...geometry.arrays import Array
from ...model.hints import Hints
from ..initialise import first_guess
from ..shape import Shape
from ..view import Evidence, PosedView
from . import candidates, people
from .agreement import Testimony, agreement
from .candidates import Candidate, candidates_of
from .readings import mirrored


@dataclass(frozen=True)
class SearchSettings:
    """Costs are negative log probabilities."""

    unlike_arches: float = 2.0  # Of one view of biting surfaces being mirrored when the rest are not, or the reverse.
    most_against: float = 8.0  # One photo counts no more than this against a reading of another.
    most_compared: int = 12  # Each photo is compared with about this many others, so that the time grows linearly.


SETTINGS = SearchSettings()


@dataclass(frozen=True, eq=False)
class Verdict:
    """A photo's likeliest `view`, and the chances that it is misnumbered, should be flipped, or is a stranger's."""

    view: PosedView | None
    misnumbered: float = 0.0
    mirror_doubt: float = 0.0
    stranger: float = 0.0


SURE = Verdict(None)
Group = dict[Observation, Verdict]


def search(readings: Sequence[Evidence], mean: Shape, hints: Hints) -> list[Group]:
    """Return the verdicts by person, with the largest group first. Photos that show no row of teeth are left out."""
    by_photo = [own for evidence in readings if (own := candidates_of(evidence, mean, hints, len(readings) > 1))]
    if not by_photo:
        return [{}]
    every, seen = [each for own in by_photo for each in own], [own[0].view.observation for own in by_photo]
    options = np.split(np.arange(len(every)), np.cumsum([len(own) for own in by_photo[:-1]], dtype=int))
    odds, as_strangers = _pair_odds(every, options)

    def one_mouth(i: int, j: int) -> float:
        """Return the log odds that two photos show one person, however each is read."""
        pairs = list(product(options[i], options[j]))
        costs = np.array([_own_costs([every[a], every[b]]) for a, b in pairs])
        one, two = (logsumexp([each[pair] for pair in pairs] - costs) for each in (odds, as_strangers))
        return people.pair_odds(by_photo[i][0].view, by_photo[j][0].view, float(one - two))

    same, vouched = np.zeros((len(seen), len(seen))), np.array([bool(hints.view(each.photo.name)) for each in seen])
    for i, j in combinations(range(len(seen)), 2):
        same[i, j] = same[j, i] = one_mouth(i, j)
    weight = min(1, people.SETTINGS.neighbours / np.clip(len(seen) - 1, 1, SETTINGS.most_compared))
    capped = weight * np.maximum(odds, -SETTINGS.most_against)
    groups, verdicts = people.group_by_person(same, vouched.tolist()), []
    for group in groups:
        strangers = people.stranger_chances(same[np.ix_(group, group)], len(groups) > 1) * ~vouched[group]
        verdicts.append(_verdicts(every, [options[i] for i in group], capped, strangers, mean))
    return verdicts


def _pair_odds(every: Sequence[Candidate], options: Sequence[Array]) -> Array:
    """Return the `agreement` (2, n, n) of each two candidates. It is 0 for two photos that are not compared."""
    in_mirror = cache(Testimony.mirrored)

    @cache
    def agreeing(a: Testimony, b: Testimony, one_flipped: bool) -> tuple[float, float]:
        return agreement(a, in_mirror(b) if one_flipped else b)

    count, odds = len(options), np.zeros((2, len(every), len(every)))
    steps = set(np.linspace(1, count // 2, SETTINGS.most_compared // 2).round())
    for i, j in combinations(range(count), 2):
        for a, b in product(options[i], options[j]) if {j - i, count - j + i} & steps else ():
            odds[:, a, b] = agreeing(every[a].testimony, every[b].testimony, every[a].flipped != every[b].flipped)
    return odds + odds.swapaxes(1, 2)


def _own_costs(chosen: Sequence[Candidate]) -> float:
    """Return the cost of these readings by themselves, with that of their mirrors."""
    arches = [each.flipped for each in chosen if each.view.pose.is_occlusal]
    flipped, plain = sum(arches), len(arches) - sum(arches)
    of_arches = min(
        SETTINGS.unlike_arches * flipped, candidates.SETTINGS.mirrored_arch + SETTINGS.unlike_arches * plain
    )
    of_others = candidates.SETTINGS.mirrored * (sum(each.flipped for each in chosen) - flipped)
    return sum(each.cost for each in chosen) + of_arches + of_others


def _verdicts(
    every: Sequence[Candidate], options: Sequence[Array], odds: Array, strangers: Array, mean: Shape
) -> Group:
    """Descend by changing one photo's reading, or by flipping all the biting surfaces or all the photos."""
    if all(every[own[-1]].flipped for own in options):
        # Nothing but convention tells a mouth from its mirror image.
        frontal = max(options, key=lambda own: every[own[0]].view.pose.rotation[2, 1])
        options = [own[: len(own) // 2] if own is frontal else own for own in options]
    twin = {a: b for own in options for a, b in product(own, own) if every[a].view is every[b].view and a != b}

    def costs_near(chosen: tuple[int, ...]) -> dict[tuple[int, ...], float]:
        moves = [chosen, *((*chosen[:i], each, *chosen[i + 1 :]) for i, own in enumerate(options) for each in own)]
        moves.append(tuple(twin.get(each, each) for each in chosen))
        moves.append(tuple(twin.get(each, each) if every[each].view.pose.is_occlusal else each for each in chosen))
        return {move: _own_costs([every[i] for i in move]) - odds[np.ix_(move, move)].sum() / 2 for move in moves}

    best = tuple(min(own, key=lambda each: every[each].cost) for own in options)
    while min((costs := costs_near(best)).values()) < costs[best]:
        best = min(costs, key=costs.__getitem__)
    chances = {move: np.exp(costs[best] - cost) for move, cost in costs.items()}

    def verdict(i: int, own: Candidate) -> Verdict:
        misnumbered = sum(chances[move] for move in chances if every[move[i]].view is not own.view)
        flipped = sum(chances[move] for move in chances if every[move[i]].flipped != own.flipped)
        view = first_guess(mirrored(own.view.evidence) if own.flipped else own.view.evidence, mean)
        return Verdict(view, misnumbered / (1 + misnumbered), flipped / (1 + flipped), float(strangers[i]))

    return {every[each].view.observation: verdict(i, every[each]) for i, each in enumerate(best)}
