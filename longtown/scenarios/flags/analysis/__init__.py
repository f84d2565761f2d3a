"""The Flag Game as an instrument: sweeps, attribution, theory and their report."""
