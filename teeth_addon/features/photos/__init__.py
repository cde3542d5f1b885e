"""The list of photos, reconstructing from them, and removing them from a .blend."""
