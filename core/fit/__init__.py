"""From observations to cameras and teeth."""
