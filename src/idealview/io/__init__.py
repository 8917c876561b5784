"""Tables and BIDS data sets, read and written."""
