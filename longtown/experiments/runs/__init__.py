"""Single runs: starting, resuming, replaying, forking and reading them."""
