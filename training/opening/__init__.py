"""The network that finds the opening between the lips."""
