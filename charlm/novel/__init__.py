"""Continuing prose."""
