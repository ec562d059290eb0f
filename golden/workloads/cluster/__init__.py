"""A Dirichlet-process mixture of Gaussians, by collapsed Gibbs (Deka et al., section 4d)."""
