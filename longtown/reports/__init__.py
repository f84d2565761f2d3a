"""The one report toolkit, and the reports that any scenario gets."""
