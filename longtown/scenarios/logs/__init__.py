"""Importing logs made elsewhere."""
