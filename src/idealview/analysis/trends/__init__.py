"""Efficiency along an axis."""
