"""Many short runs under one name and one budget: what cross-play and the Flag Game share."""
