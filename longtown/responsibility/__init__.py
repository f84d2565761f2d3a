"""Who caused it: responsibility by counterfactual replay."""
