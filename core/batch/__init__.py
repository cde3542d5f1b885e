"""Many commands from one TOML file, each in a process of its own, on this machine or on a Dask cluster.

`plan` checks the file, `schedule` hands out the shots that are ready, `task` runs one, and `summary` reports on all.
Only `pictures` loads a numerical library, so a batch with nothing to do ends at once.
"""
