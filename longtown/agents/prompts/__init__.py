"""From an observation to the messages and tool schemas that a model reads."""
