"""What may have caused an outcome, each with the change that takes it away."""
