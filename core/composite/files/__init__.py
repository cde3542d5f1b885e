"""The files of a replacement: layers, composites and passes for each frame, and a movie for review."""
