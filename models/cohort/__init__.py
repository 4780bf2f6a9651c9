"""Men, their PSA histories, and how their covariates are coded."""
