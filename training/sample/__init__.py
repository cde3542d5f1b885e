"""The embedded sample, our own render of one smile from three directions: `python -m training.sample`."""
