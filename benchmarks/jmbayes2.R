# Times an installed JMbayes2 on a cohort folder, and prints the figures as JSON.
# Arguments: the folder, the landmark in years, and the ids of the men to predict for one by one.
suppressPackageStartupMessages(library(JMbayes2))
args <- commandArgs(trailingOnly = TRUE)
landmark <- as.numeric(args[2])
seconds <- function(expression) system.time(expression)[["elapsed"]]

men <- read.csv(file.path(args[1], "patients.csv"))
men$log_baseline <- log(men$baseline_psa + 0.1)
men$stage <- factor(pmin(as.integer(substring(men$t_stage, 2)), 3))
men$grade <- cut(men$gleason, c(0, 6, 7, 10))
tests <- merge(read.csv(file.path(args[1], "psa.csv")), men)
# JMbayes2 is given its quickest model: normal errors, and a limit taken as the value.
tests$y <- log(as.numeric(sub("<", "", tests$psa)) + 0.1)
tests <- tests[order(tests$patient_id, tests$years), ]
men <- men[men$patient_id %in% tests$patient_id, ]

treated <- !is.na(men$salvage_adt_years)
spells <- rbind(
  transform(men, start = 0, adt = 0, stop = ifelse(treated, salvage_adt_years, followup_years),
            event = recurrence * !treated),
  transform(men[treated, ], start = salvage_adt_years, adt = 1, stop = followup_years,
            event = recurrence)
)
spells <- spells[order(spells$patient_id, spells$start), ]

fit_seconds <- seconds({
  mixed <- lme(y ~ (I((1 + years)^-1.5 - 1) + years) * (log_baseline + stage + grade), tests,
               random = ~ I((1 + years)^-1.5 - 1) + years | patient_id,
               control = lmeControl(opt = "optim"))
  cox <- coxph(Surv(start, stop, event) ~ log_baseline + stage + grade + adt, spells)
  joint <- jm(cox, mixed, time_var = "years", functional_forms = ~ value(y) + slope(y),
              n_chains = 2L, n_iter = 5000L, n_burnin = 1000L, cores = 2L)
})

known <- tests[tests$years <= landmark & tests$followup_years > landmark &
                 (is.na(tests$salvage_adt_years) | tests$salvage_adt_years > landmark), ]
known <- transform(known, start = 0, stop = landmark, event = 0, adt = 0)
risk <- function(rows, seed = 1L, cores = 1L, ahead = seq(0.25, 3, 0.25)) {
  result <- predict(joint, rows, process = "event", times = landmark + ahead,
                    control = list(cores = cores, seed = seed))
  tail(result$pred, 1)
}
forecast <- function(rows) {
  predict(joint, rows, times = landmark + seq(0.25, 3, 0.25), control = list(cores = 1L))
}
one_by_one <- lapply(args[-(1:2)], function(id) {
  rows <- known[known$patient_id == id, ]
  risks <- numeric(10)
  risk_seconds <- sapply(1:10, function(seed) seconds(risks[seed] <<- risk(rows, seed)))
  list(risk_seconds = median(risk_seconds),
       forecast_seconds = median(replicate(5, seconds(forecast(rows)))),
       risk = mean(risks), sd = sd(risks))
})
# A cohort needs one horizon only, and gets whichever number of cores is the quicker.
all_seconds <- sapply(1:2, function(cores) seconds(risk(known, cores = cores, ahead = 3)))

cat(jsonlite::toJSON(auto_unbox = TRUE, digits = 6, list(
  version = as.character(packageVersion("JMbayes2")),
  fit_seconds = fit_seconds,
  ess = as.numeric(coda::effectiveSize(joint$mcmc$alphas)),
  men = one_by_one,
  seconds_per_man = min(all_seconds) / length(unique(known$patient_id))
)))
