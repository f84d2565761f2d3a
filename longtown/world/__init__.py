"""State, clock, events and the tool mechanism: no model, no SQL."""
