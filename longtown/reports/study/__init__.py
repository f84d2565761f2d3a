"""A study's report, a section to a module."""
