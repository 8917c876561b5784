"""Statistics over participants."""
