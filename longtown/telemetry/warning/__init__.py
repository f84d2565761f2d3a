"""Early warning: forecasts of collapse, and honest measures of their skill."""
