# Part of the paper's recipe with optim, on merged rows; prints CPU seconds scaled to the whole.
d <- read.csv(commandArgs(TRUE)[1]); set.seed(1)
marks <- function(f) outer(f, sort(unique(f)), "==") - 0.5
x <- cbind(1, marks(d$treatment)[, 2], marks(d$nodes), marks(d$stage), marks(d$grade)[, 2])
direct <- cbind(x, x[, 2] * x[, -(1:2)]); key <- apply(x, 1, paste, collapse = " ")
rows <- function(who) {
  n <- pmax(ceiling(d$months[who] / 3), 1); i <- rep(who, n); j <- sequence(n)
  cell <- paste(key[i], j); first <- !duplicated(cell)
  y <- cbind(d$relapse[i] * (j == rep(n, n)), pmin(d$months[i] - 3 * (j - 1), 3))
  list(x = cbind(x[i, ], (j - 12.5) / 3)[first, ], direct = direct[i[first], ], y = rowsum(y, cell, reorder = FALSE))
}
fit <- function(b, r, units, decay) {
  inner <- seq_len(ncol(r$x) * units); outer <- max(inner) + seq_len(units); skip <- -c(inner, outer)
  decays <- c(rep(c(0.004, 0.1, rep(decay, ncol(x) - 2), 0.02), units), rep(0.25, units), 0, rep(0.3, ncol(direct) - 1))
  hidden <- function(b) 1 / (1 + exp(-r$x %*% matrix(b[inner], ncol = units)))
  error <- function(b) {
    eta <- hidden(b) %*% b[outer] + r$direct %*% b[skip]
    sum(r$y[, 2] * exp(eta) - r$y[, 1] * eta) + sum(decays * b^2)
  }
  gradient <- function(b) {
    z <- hidden(b); e <- drop(r$y[, 2] * exp(z %*% b[outer] + r$direct %*% b[skip]) - r$y[, 1])
    w <- crossprod(r$x, e * z * (1 - z)) * rep(b[outer], each = ncol(r$x))
    c(w, crossprod(z, e), crossprod(r$direct, e)) + 2 * decays * b
  }
  # The tolerance is psacast's: a fall of 1e-4 in the error.
  optim(b, error, gradient, method = "BFGS", control = list(maxit = 500, reltol = 1e-4 / error(b)))$par
}
start <- function(units) {
  w <- matrix(runif((ncol(x) + 1) * units, -0.7, 0.7), ncol = units)
  w[nrow(w), ] <- 3 * w[nrow(w), ]; w[1, ] <- w[nrow(w), ] * runif(units, -4, 4)
  c(w, runif(units, -0.7, 0.7), log(sum(d$relapse) / sum(d$months)), rep(0, ncol(direct) - 1))
}
cpu <- function(work) system.time(work)[["user.self"]]
fold <- rows(which(seq_len(nrow(d)) %% 10 != 0))
choosing <- cpu(for (u in c(4, 6, 9)) for (k in c(0.025, 0.1, 0.4, 1.6)) fit(start(u), fold, u, k))
net <- fit(start(4), rows(seq_len(nrow(d))), 4, 1.6)
samples <- replicate(100, rows(sample(nrow(d), replace = TRUE)), simplify = FALSE)
resampling <- cpu(for (r in samples) fit(net, r, 4, 1.6))
cat("cross-validation", 100 * choosing, "s; bootstrap", 200 * resampling, "s\n")
