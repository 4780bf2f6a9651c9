# Part of the paper's recipe with optim, on merged rows; prints CPU seconds scaled to the whole.
d <- read.csv(commandArgs(TRUE)[1]); set.seed(1)
x <- model.matrix(~ treatment + nodes + stage + grade, d); key <- apply(x, 1, paste, collapse = "")
rows <- function(who) {
  n <- pmax(ceiling(d$months[who] / 3), 1); i <- rep(who, n); j <- sequence(n)
  cell <- paste(key[i], j); first <- !duplicated(cell)
  y <- cbind(d$relapse[i] * (j == rep(n, n)), pmin(d$months[i] - 3 * (j - 1), 3))
  list(x = cbind(x[i, ], (j - 12.5) / 3)[first, ], y = rowsum(y, cell, reorder = FALSE))
}
fit <- function(b, r, units, decay) {
  inner <- seq_len(ncol(r$x) * units); outer <- max(inner) + seq_len(units); last <- length(b)
  hidden <- function(b) 1 / (1 + exp(-r$x %*% matrix(b[inner], ncol = units)))
  error <- function(b) {
    eta <- hidden(b) %*% b[outer] + b[last]
    sum(r$y[, 2] * exp(eta) - r$y[, 1] * eta) + decay * sum(b[-last]^2)
  }
  gradient <- function(b) {
    z <- hidden(b); e <- drop(r$y[, 2] * exp(z %*% b[outer] + b[last]) - r$y[, 1])
    w <- crossprod(r$x, e * z * (1 - z)) * rep(b[outer], each = ncol(r$x))
    c(c(w, crossprod(z, e)) + 2 * decay * b[-last], sum(e))
  }
  optim(b, error, gradient, method = "BFGS", control = list(maxit = 500))$par
}
start <- function(units) c(runif((ncol(x) + 2) * units, -0.7, 0.7), log(sum(d$relapse) / sum(d$months)))
cpu <- function(work) system.time(work)[["user.self"]]
fold <- rows(which(seq_len(nrow(d)) %% 10 != 0))
choosing <- cpu(for (u in c(3, 6, 9)) for (k in c(0.001, 0.005, 0.02, 0.1)) fit(start(u), fold, u, k))
net <- fit(start(3), rows(seq_len(nrow(d))), 3, 0.1)
samples <- replicate(20, rows(sample(nrow(d), replace = TRUE)), simplify = FALSE)
resampling <- cpu(for (r in samples) fit(net, r, 3, 0.1))
cat("cross-validation", 100 * choosing, "s; bootstrap", 1000 * resampling, "s\n")
