"""Blame on a stored run: the account, screening and live counterfactuals."""
