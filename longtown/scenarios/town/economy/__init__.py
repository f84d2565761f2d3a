"""Work, trade, the treasury, the bank and the pitch contest."""
