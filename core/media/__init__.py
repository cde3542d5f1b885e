"""Finding, reading and writing pictures, and their colour."""
