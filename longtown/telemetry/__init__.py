"""Daily metrics, outcome labels, reliability, early warning and log importers."""
