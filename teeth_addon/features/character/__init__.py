"""Posing the jaw, and attaching the mouth to a character."""
