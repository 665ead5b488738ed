# Writes items.json: alpha and omega on incomplete rows, and the Rasch model.
# Run from the repository root. Needs jsonlite, lavaan, psych and psychotools.
bfi <- read.csv("data/bfi.csv")
aggression <- read.csv("data/verbal_aggression.csv")

# Deletes the cells whose zero-based row i and column j satisfy (i * i + 3 * i * j + j) %% 7 == 0.
delete_cells <- function(x) {
  x <- as.matrix(x)
  i <- row(x) - 1
  j <- col(x) - 1
  x[(i * i + 3 * i * j + j) %% 7 == 0] <- NA
  x
}

fit_factor <- function(x) {
  x <- as.data.frame(x)
  k <- ncol(x)
  s <- unclass(lavaan::lavCor(x, missing = "ml", output = "cov"))
  model <- paste("f =~", paste(names(x), collapse = " + "))
  fit <- lavaan::cfa(model, sample.cov = s, sample.nobs = nrow(x), sample.cov.rescale = FALSE, std.lv = TRUE)
  parameters <- unname(lavaan::coef(fit))
  loadings <- parameters[1:k]
  errors <- parameters[k + 1:k]
  list(
    alpha = k / (k - 1) * (1 - sum(diag(s)) / sum(s)), sd = unname(sqrt(diag(s))),
    omega = sum(loadings)^2 / (sum(loadings)^2 + sum(errors)), loadings = loadings, error_variances = errors
  )
}

fit_rasch <- function(x) {
  fit <- function(rows) psychotools::raschmodel(x[rows, ], reltol = 1e-14, maxit = 1000)
  andersen <- function(g) 2 * (fit(g)$loglik + fit(!g)$loglik - model$loglik)
  model <- fit(TRUE)
  beta <- psychotools::itempar(model)
  scores <- rowSums(x, na.rm = TRUE)
  list(
    difficulties = as.numeric(beta), standard_errors = unname(sqrt(diag(vcov(beta)))),
    log_likelihood = model$loglik, andersen_by_score = andersen(scores > median(scores)),
    andersen_by_gender = andersen(aggression$gender == "m")
  )
}

agreeableness <- transform(bfi[1:300, paste0("a", 1:5)], a1 = 7 - a1)
responses <- as.matrix(aggression[, -(1:3)])
packages <- c("lavaan", "psych", "psychotools")
results <- list(
  versions = sapply(packages, function(x) as.character(packageVersion(x)), simplify = FALSE),
  calls = list(factor = deparse(fit_factor), rasch = deparse(fit_rasch), pairwise = "psych::alpha(x)"),
  neuroticism = fit_factor(bfi[paste0("n", 1:5)]),
  agreeableness = fit_factor(delete_cells(agreeableness)),
  pairwise_alpha = psych::alpha(delete_cells(bfi[1:12, c(paste0("n", 1:5), "e1", "e2", "c4", "c5")]), warnings = FALSE)$total$raw_alpha,
  rasch_complete = fit_rasch(responses),
  rasch_incomplete = fit_rasch(delete_cells(responses))
)
jsonlite::write_json(results, "tests/reference/items.json", auto_unbox = TRUE, digits = 12, pretty = TRUE)
