"""Proposals, votes, effects and the constitution."""
