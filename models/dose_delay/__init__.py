"""A marginal structural model for the joint effect of dose cuts and delays."""
