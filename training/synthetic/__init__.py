"""Quick renders of random mouths, with exact labels."""
