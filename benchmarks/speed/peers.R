# The R peers. Each input line is a call, and each output line is its result.

load_packages <- function(names) {
  packages <<- names
  for (name in names) suppressMessages(library(name, character.only = TRUE))
  length(names)
}

read_table <- function(path, columns) {
  values <- readBin(path, "double", file.size(path) / 8)
  m <<- matrix(replace(values, is.nan(values), NA), ncol = length(columns), dimnames = list(NULL, columns))
  d <<- as.data.frame(m)
  if ("event" %in% columns) y <<- Surv(d$time, d$event)
  nrow(m)
}

compute_harrell_c <- function() {
  fit <- concordancefit(y, d$risk, reverse = TRUE, timefix = FALSE)
  c(fit$concordance, sqrt(fit$var))
}

compare_aucs <- function() {
  fit_roc <- function(marker) roc(d$status, marker, levels = 0:1, direction = "<")
  test <- roc.test(fit_roc(d$marker), fit_roc(d$second_risk), method = "delong", paired = TRUE)
  difference <- test$estimate[1] - test$estimate[2]
  c(difference, difference / test$statistic)
}

compute_omega <- function() {
  s <- lavCor(d, missing = "ml", output = "cov")
  fit <- factanal(covmat = s, factors = 1)
  common <- sum(fit$loadings * sqrt(diag(s)))^2
  common / (common + sum(fit$uniquenesses * diag(s)))
}

compute_first_difficulty <- function() as.vector(itempar(raschmodel(m)))[1]

compute_agreement_icc <- function() {
  fit <- lmer(value ~ (1 | subject) + (1 | rater), d)
  variances <- as.data.frame(VarCorr(fit))
  variances$vcov[variances$grp == "subject"] / sum(variances$vcov)
}

compute_slope <- function(method, interval) {
  capture.output(fit <- mcreg(d$x, d$y, method.reg = method, method.ci = interval))
  fit@para["Slope", "EST"]
}

format_versions <- function() {
  numbers <- sapply(packages, function(name) format(packageVersion(name)))
  sprintf("R %s with %s", getRversion(), paste(packages, numbers, collapse = " and "))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  cat(format(eval(str2lang(line)), digits = 15), "\n")
  flush(stdout())
}
