"""From a picture to numbered teeth, gums and lips."""
