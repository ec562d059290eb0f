"""McWBF, a Markov-chain decoder of LDPC codes (Deka et al., section 4b)."""
