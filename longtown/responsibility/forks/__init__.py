"""Playing a run again with something changed."""
