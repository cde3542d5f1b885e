"""A design in the scene: stand-ins that are made from the mouth, which stays as it is."""
