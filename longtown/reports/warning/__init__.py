"""Fitting an early warning to a study or a table, and scoring runs with it."""
