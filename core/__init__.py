"""Cuspid: a person's own teeth and gums from photos. `cuspid.api` has the calls for scripts."""

__version__ = "0.4.0"
