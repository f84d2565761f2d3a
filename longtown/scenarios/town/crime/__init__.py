"""Crimes, and what the police do about them."""
