"""Child processes, threads and progress."""
