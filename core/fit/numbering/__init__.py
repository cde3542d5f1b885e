"""One scored search over what the photos show: whose mouth, which way round, and with which teeth.

A hypothesis is a reading of each photo, a grouping of the photos by person, and the teeth that the person lacks. Its
cost is a negative log posterior. `candidates` scores each photo's `readings` alone, `agreement` scores them in pairs,
`search` chooses among them and groups the `people`, and `census` settles the teeth.
"""
