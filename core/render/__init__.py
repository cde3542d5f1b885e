"""Ray casting: visibility, labels and overlays."""
