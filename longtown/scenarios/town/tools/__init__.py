"""The town's tools, by subject."""
