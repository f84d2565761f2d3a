"""Cross-play: every player with every partner, in any game that has two sides."""
