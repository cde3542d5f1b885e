"""New teeth for a mouth: what its other teeth say of them, and how they are seated among those."""
