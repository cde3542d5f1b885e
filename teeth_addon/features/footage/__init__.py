"""Tracking a clip, and finding its lips."""
