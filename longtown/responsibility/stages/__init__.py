"""The three stages: account (1), screening (2) and live (3)."""
