"""Checkpoints, where they come from, and the networks that serve them without torch."""
