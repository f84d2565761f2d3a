"""Content on the engine: the town and the small games."""
