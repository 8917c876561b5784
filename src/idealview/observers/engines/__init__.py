"""The likelihood computations that observers share."""
