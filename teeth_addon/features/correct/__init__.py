"""Correcting a fit with pins, boxes, masks, numbers, locks and sliders."""
