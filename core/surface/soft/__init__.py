"""The soft parts of a mouth: tongue, lining and saliva. They follow from the teeth and gums, so no result stores them."""
