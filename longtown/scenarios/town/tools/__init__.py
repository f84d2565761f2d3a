"""The town's tools, by subject. Those of money, crime and law are with their rules."""
