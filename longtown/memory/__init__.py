"""Episodic, reflective and relational memory."""
