"""The depth of a deforming surface from a steady view of it, up to a bas-relief transform (Pedone et al. 2020)."""
