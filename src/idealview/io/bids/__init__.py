"""What `export` needs to add to a BIDS data set that is there already."""
