"""Replace missing, broken or unwanted teeth with the most probable ones, given the person's others."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ..design import ALTERNATIVES, LIMITS
from ..design import proposal as proposing
from ..design.site import Proposal
from ..design.tissue import in_the_old_colours, with_shades, with_teeth
from ..errors import InputError
from ..fit.posterior.confidence import confidence_of, tooth_errors_mm
from ..geometry.arrays import Array
from ..model.mouth import check_topology
from ..model.notation import tooth_number
from ..model.numbers import row_of, without_wisdom
from ..model.prior import INDEX, PER_TOOTH, Prior
from ..model.restoration import Restoration
from ..model.uncertainty import Uncertainty
from ..result.reconstruction import Reconstruction
from ..runtime.progress import Progress, part, silent
from ..track.bite import retarget
from . import AUTO, TextureSize, size_to_bake
from .bake import bake_textures
from .known_mouth import with_texture_size

INHERITED = 0.8
"""The share of its neighbours' error that a new tooth takes on."""


def restore(
    result: Reconstruction,
    teeth: Collection[int] = (),
    *,
    width_mm: float = 0.0,
    length_mm: float = 0.0,
    shade: float = 0.0,
    alternatives: int = ALTERNATIVES,
    pick: int = 0,
    prior: Prior | None = None,
    texture_size: TextureSize = AUTO,
    progress: Progress = silent,
) -> Reconstruction:
    """Return a copy of the result with new `teeth`, this much wider, longer and lighter than proposed.

    Without `teeth`, `shade` whitens them all. `pick` takes one of the `alternatives`, counted from 1, in place of the
    most probable teeth. A `texture_size` of None bakes no textures. Writing it draws the previews.
    """
    chosen = set(map(tooth_number, teeth))
    _check(result, chosen, width=width_mm, length=length_mm, shade=shade, alternatives=alternatives, pick=pick)
    earlier = result.restoration or Restoration({}, {})
    track = result.track and replace(result.track, movie=False, labels=False)
    result = replace(result, track=track, textures=result.textures if texture_size else None)
    if not chosen:
        whitened = _textured(_whitened(result, earlier, shade), size_to_bake(texture_size), progress)
        return with_texture_size(whitened, texture_size)

    progress(0, "Proposing teeth")
    proposals, mixing = [propose(result, chosen, prior)], None
    if count := max(alternatives, pick):
        progress(0.1, "Sampling alternatives")
        others, mixing = proposing.alternatives(proposals[0], count)
        proposals += others
    if pick >= len(proposals):
        raise InputError(
            f"alternative {pick}: the chains did not mix, so there is none", "take the most probable teeth"
        )
    candidates = [proposal.teeth(width_mm, length_mm) for proposal in proposals]
    shades = {
        fdi: steps for fdi, steps in (earlier.shades | _matching(earlier, result, chosen, shade)).items() if steps
    }
    mismatches = earlier.teeth | proposing.mismatches(proposals[pick], candidates[pick])
    restored = _with(result, proposals[pick], candidates[pick])
    restored = replace(restored, track=track and retarget(track, restored.mouth))
    restored = replace(restored, restoration=Restoration(mismatches, shades, candidates, mixing, pick))
    restored = _textured(replace(restored, textures=None), size_to_bake(texture_size), part(progress, 0.4, 1))
    if not (result.textures and restored.textures):
        return restored
    return replace(restored, textures=in_the_old_colours(restored.textures, result.textures, restored.mouth, chosen))


def propose(result: Reconstruction, chosen: Collection[int], prior: Prior | None = None) -> Proposal:
    """Teeth that were restored before count as the person's own; those that were only inferred do not."""
    trusted = result.seen.union(result.restoration.teeth if result.restoration else ())
    teeth = without_wisdom(result.mouth.tooth_vertices)
    if not (trusted & teeth.keys()) - set(chosen):
        raise InputError("no seen tooth is left to model the new ones on", "leave at least one unchosen")
    return proposing.propose(prior or result.statistics, teeth, result.coefficients, trusted, chosen)


def _check(result: Reconstruction, teeth: Collection[int], **settings: float) -> None:
    for name, value in settings.items():
        low, high = LIMITS[name]
        if not low <= value <= high:
            raise InputError(f"{name}: {value:g} is out of range", f"give from {low} to {high}")
    if not teeth and (not settings["shade"] or any(settings[name] for name in ("width", "length", "pick"))):
        raise InputError("no teeth are chosen", "choose some to restore, or give only a shade to whiten them all")
    check_topology(result.mouth)


def _textured(result: Reconstruction, size: int | None, progress: Progress) -> Reconstruction:
    return bake_textures(result, size=size, progress=progress) if size and not result.textures else result


def _whitened(result: Reconstruction, earlier: Restoration, shade: float) -> Reconstruction:
    shades = {fdi: steps for fdi in result.mouth.teeth if (steps := earlier.shades.get(fdi, 0) + shade)}
    textures = result.textures and with_shades(result.textures, result.mouth, dict.fromkeys(result.mouth.teeth, shade))
    return replace(result, restoration=replace(earlier, shades=shades), textures=textures)


def _matching(earlier: Restoration, result: Reconstruction, chosen: Collection[int], shade: float) -> dict[int, float]:
    """New teeth follow any whitening of the rest."""
    rest = [earlier.shades.get(fdi, 0) for fdi in result.mouth.teeth if fdi not in chosen]
    return dict.fromkeys(chosen, float(np.median(rest)) + shade)


def _with(result: Reconstruction, proposal: Proposal, new: Mapping[int, Array]) -> Reconstruction:
    """A new tooth is unseen, and as uncertain as the proposal and its neighbours together."""
    coefficients, heat = result.coefficients.copy(), proposing.errors_mm(proposal)
    for fdi, crown in proposal.crowns.items():
        coefficients[INDEX[fdi]] = crown.parameters[:PER_TOOTH]
        kept = sorted(
            proposal.site.kept, key=lambda other: (row_of(other) != row_of(fdi), abs(INDEX[other] - INDEX[fdi]))
        )
        heat[fdi] = np.hypot(heat[fdi], INHERITED * np.mean([result.uncertainty_mm[other] for other in kept[:2]]))
    errors_mm = tooth_errors_mm(Uncertainty(heat))
    return replace(
        result,
        mouth=with_teeth(result.mouth, new),
        photographed=result.photographed or result.mouth,
        seen=result.seen - new.keys(),
        uncertainty_mm=result.uncertainty_mm | errors_mm,
        confidence=result.confidence | {fdi: confidence_of(mm) for fdi, mm in errors_mm.items()},
        uncertainty=replace(result.uncertainty, vertex_mm=result.uncertainty.vertex_mm | heat),
        coefficients=coefficients,
    )
