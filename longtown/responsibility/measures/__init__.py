"""Each measure of responsibility, once, over any model that answers interventions."""
