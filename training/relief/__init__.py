"""Synthetic clips of deforming surfaces, and the network that learns relief from them."""
