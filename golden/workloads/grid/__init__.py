"""Markov random fields on a four-connected grid."""
