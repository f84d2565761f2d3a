"""GovSim's commons (Piatti and others, 2024), written with the public extension names alone."""
