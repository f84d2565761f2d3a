"""The built-in metrics, by family."""
