"""Action logs made elsewhere, turned into stored runs."""
