"""Models' thresholds, their responses to stored trials, and planning."""
