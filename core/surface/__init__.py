"""Gums and textures."""
