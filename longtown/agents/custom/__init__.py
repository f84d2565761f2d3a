"""A user's own agent: a class in a plugin, which plays as the model `agent/NAME`."""
