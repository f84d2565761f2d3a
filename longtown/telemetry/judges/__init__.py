"""Judges: what they are asked, what their replies mean, and how good they are."""
