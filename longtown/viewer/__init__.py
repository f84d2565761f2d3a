"""The web viewer: a read-only JSON API and its static page."""
