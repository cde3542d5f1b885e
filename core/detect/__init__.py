"""Finding numbered teeth, gums and lips in a picture."""

from .detector import observe

__all__ = ["observe"]
