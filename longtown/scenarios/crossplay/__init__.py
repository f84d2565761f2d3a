"""Cross-play: how a player does with strangers, for whom, and at whose cost."""
