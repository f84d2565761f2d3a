"""The report on who caused an outcome."""
