"""Meshes, cameras and alignment."""
