"""The town hall, and what its laws can do to the town."""
