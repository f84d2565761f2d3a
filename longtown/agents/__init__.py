"""From an observation to a decision: prompts, providers and reply parsing."""
