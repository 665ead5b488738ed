# Reference values for the measures at a horizon. Run from the project's root:
#   Rscript tests/reference/horizon.R
suppressMessages({library(survival); library(prodlim); library(riskRegression); library(pec)})

# The offsets remove tied times, for which the packages' conventions differ.
pbc <- read.csv("data/pbc.csv")
pbc$time <- pbc$time + seq_len(nrow(pbc)) / 1000
pbc$in_trial <- factor(!is.na(pbc$trt))
pbc$risk <- plogis(-1.8 + 1.5 * log(pbc$bili))
pbc$cause_first <- c(0, 2, 1)[pbc$status + 1]  # death is cause 1
horizon <- 1826
terms <- c(marginal = "1", cox = "age + albumin")
entries <- list()
add_entry <- function(...) entries[[length(entries) + 1]] <<- list(...)

for (event in c("death", "cause_first")) for (model in names(terms)) {
  formula <- as.formula(sprintf("Hist(time, %s) ~ %s", event, terms[[model]]))
  score <- Score(list(pbc$risk), formula, pbc, times = horizon, cause = 1, metrics = "auc",
                 null.model = FALSE, cens.model = if (model == "cox") "cox" else "km")$AUC$score
  add_entry(measure = "time_dependent_auc", event = event, censoring = model,
            call = "riskRegression::Score", estimate = score$AUC, standard_error = score$se)
  is_competing <- event == "cause_first"
  if (!is_competing) formula <- as.formula(sprintf("Surv(time, death) ~ %s", terms[[model]]))
  prediction <- matrix(if (is_competing) pbc$risk else 1 - pbc$risk)
  index <- cindex(list(prediction), formula, pbc, eval.times = horizon, cause = 1,
                  cens.model = model, verbose = FALSE)
  add_entry(measure = "ipcw_c", event = event, censoring = model,
            call = "pec::cindex", estimate = index$AppCindex[[1]])
}
index <- cindex(list(matrix(1 - pbc$risk)), Surv(time, death) ~ in_trial, pbc,
                eval.times = horizon, cens.model = "nonpar", verbose = FALSE)
add_entry(measure = "ipcw_c", event = "death", censoring = "strata",
          call = "pec::cindex", estimate = index$AppCindex[[1]])
curve <- summary(survfit(Surv(time, factor(cause_first)) ~ 1, pbc), times = horizon)
add_entry(measure = "cumulative_incidence", event = "cause_first", censoring = "marginal",
          call = "survival::survfit", estimate = curve$pstate[2], standard_error = curve$std.err[2])

packages <- c("survival", "riskRegression", "pec")
versions <- lapply(setNames(packages, packages), function(x) as.character(packageVersion(x)))
jsonlite::write_json(list(versions = versions, entries = entries), "tests/reference/horizon.json",
                     auto_unbox = TRUE, digits = 12, pretty = TRUE)
