"""Helpers for Blender's own API, which know nothing of teeth, and the differences between its versions."""
