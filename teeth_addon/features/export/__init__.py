"""Writing the mouth as a file for other programs, as a .blend or as a picture."""
