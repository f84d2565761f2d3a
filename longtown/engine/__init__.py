"""The tick scheduler, pacing, resume, replay and fork."""
