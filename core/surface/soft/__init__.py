"""A mouth's soft parts: tongue, lining and saliva. They follow from the teeth and gums, so no state holds them."""
