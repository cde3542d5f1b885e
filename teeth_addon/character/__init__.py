"""Attach to Character: surveying a head, seating the mouth in it, binding it, and checking it against the lips."""
