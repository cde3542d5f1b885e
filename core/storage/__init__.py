"""Writing files and folders whole or not at all, and never over the user's own."""
