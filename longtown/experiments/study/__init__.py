"""Studies: conditions run over many seeds, and what can be concluded from them."""
