"""Societies of LLM agents that live for simulated weeks."""
