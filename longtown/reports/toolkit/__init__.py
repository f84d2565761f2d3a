"""The one report toolkit: a self-contained page, with its figures and tables beside it."""
