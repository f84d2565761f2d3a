"""Importing action logs made elsewhere, in the terms of the town."""
