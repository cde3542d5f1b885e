"""Tooth numbers, templates, the prior and the jaw."""
