"""The report on cross-play."""
