"""From a picture to numbered teeth, gums and lips."""

from .detector import observe

__all__ = ["observe"]
