"""Daily metrics, outcomes, reliability, statistics and early warning."""
