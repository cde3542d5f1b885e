"""What holds a fit besides its outlines: pins, locks, camera rigs, a known size, and solid teeth."""
