"""Effects for film and games. Each changes the meshes and maps themselves, and the compositor shows the difference."""
