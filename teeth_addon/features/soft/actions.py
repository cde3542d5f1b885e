"""Making a mouth's soft parts agree with its switches."""

from contextlib import suppress

from ....core.bridge import SOFT_PARTS, part_of
from ....core.bridge.packing import check_format
from ....core.errors import InputError
from ...scene import results
from ...scene.soft import meshes as soft
from ...state import parts
from ...state.mouth import Collection


def switch(mouth: Collection) -> None:
    """Show the parts that are switched on, making any that the mouth lacks, and hide the others."""
    made = set(map(part_of, parts.find_all(mouth, parts.SOFT)))
    if set(SOFT_PARTS) - mouth.cuspid_soft.without - made:
        soft.lay(mouth)
        results.paint_soft(mouth)
    soft.show(mouth)


def gain(mouth: Collection) -> None:
    """Give soft parts to a mouth from before there were any.

    A character or a plate has its own tongue and cheeks, which a finished shot must go on showing.
    """
    with suppress(InputError):
        check_format(mouth.name, mouth.cuspid.record)
        if mouth.cuspid_delivery.attached.is_bound or parts.find(mouth, parts.LIPS):
            mouth.cuspid_soft.switch_off(soft.INTERIOR)
        switch(mouth)
