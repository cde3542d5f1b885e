"""A character in the scene: what it is made of, how its jaw moves, and how a mouth is bound to it."""
