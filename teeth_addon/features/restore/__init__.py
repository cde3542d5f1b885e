"""The `restore` command for scripts, and the restorations that a .blend may hold."""
