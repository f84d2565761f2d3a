"""Runs, studies, cross-play, swarm analysis, responsibility and reports."""
