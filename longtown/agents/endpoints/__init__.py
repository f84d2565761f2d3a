"""Reaching real models through litellm, so that the world never sees an outage."""
