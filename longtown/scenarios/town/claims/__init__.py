"""The town's kinds of claim and promise, and how each is checked."""
