"""The measures beside the judgements of people."""
