"""A planted rumour in the town: who passed it to whom, and whose removal would stop it."""
