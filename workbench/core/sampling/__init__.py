"""Running Markov chains, and summarising them."""
