"""Makes the shipped assets, and synthetic mouths for tests and benchmarks."""
