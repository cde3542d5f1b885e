"""Which teeth a person has, and which number each detected tooth should bear."""
