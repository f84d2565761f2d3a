"""Runs, forks and studies, and the one runner that plays them."""
