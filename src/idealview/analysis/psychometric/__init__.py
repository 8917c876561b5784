"""Psychometric curves and equivalent noise, fitted with intervals."""
