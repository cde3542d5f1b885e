"""The frames of a tracked clip as plates, each steadied by the frames around it."""
