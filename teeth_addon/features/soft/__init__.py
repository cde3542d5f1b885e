"""Switching the tongue, the lining and the saliva line on and off, and putting the tongue out."""
