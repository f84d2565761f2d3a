"""Having a model label stored runs."""
