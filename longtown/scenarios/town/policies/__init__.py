"""Scripted citizens."""
