"""The Reconstruction, and the result folder that holds it."""
