"""Threshold energy against noise density."""
