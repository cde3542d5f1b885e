"""The pins' term."""

from .terms import pin_rows

__all__ = ["pin_rows"]
