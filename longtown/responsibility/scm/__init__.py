"""Small structural causal models, written in TOML."""
