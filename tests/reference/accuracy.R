# Writes accuracy.json. From the project's root: Rscript tests/reference/accuracy.R
suppressMessages({library(pROC); library(DescTools); library(epiR)})

describe_marker <- function(dataset, status, marker, threshold, direction) {
  data <- read.csv(file.path("data", paste0(dataset, ".csv")))
  y <- data[[status]]
  x <- data[[marker]]
  is_positive <- if (direction == "higher") x >= threshold else x <= threshold
  tp <- sum(is_positive & y == 1); fp <- sum(is_positive & y == 0)
  fn <- sum(y == 1) - tp; tn <- sum(y == 0) - fp
  curve <- roc(y, x, direction = if (direction == "higher") "<" else ">", quiet = TRUE)
  proportions <- BinomCI(c(tp, tn, tp, tn), c(tp + fn, tn + fp, tp + fp, tn + fn),
                         method = "agresti-coull")
  ratios <- BinomRatioCI(c(tp, fn), tp + fn, c(fp, tn), fp + tn, method = "koop")
  tests <- epi.tests(as.table(matrix(c(tp, fn, fp, tn), 2)))$detail
  best <- coords(curve, "best", ret = c("sensitivity", "specificity"))
  list(
    dataset = dataset, status = status, marker = marker, threshold = threshold,
    direction = direction,
    estimates = tests$est[match(c("se", "sp", "pv.pos", "pv.neg", "lr.pos", "lr.neg"),
                                tests$statistic)],
    limits = unname(rbind(proportions[, 2:3], ratios[, 2:3])),
    youden = max(best$sensitivity + best$specificity - 1),
    youden_limits = unname(BinomDiffCI(
      round(best$sensitivity[1] * sum(y)), sum(y),
      round((1 - best$specificity[1]) * sum(1 - y)), sum(1 - y), method = "scorecc"
    )[2:3]),
    sensitivities = coords(curve, c(0.7, 0.9, 0.95), input = "specificity")$sensitivity,
    partial_areas = sapply(c(FALSE, TRUE), function(correct) {
      as.numeric(auc(curve, partial.auc = c(0.9, 0.65), partial.auc.correct = correct))
    })
  )
}

compute_joint_statistic <- function(dataset, status, markers) {
  data <- read.csv(file.path("data", paste0(dataset, ".csv")))
  curves <- lapply(markers, function(x) roc(data[[status]], data[[x]], direction = "<", quiet = TRUE))
  k <- length(curves)
  S <- outer(1:k, 1:k, Vectorize(function(i, j) {
    if (i == j) var(curves[[i]]) else cov(curves[[i]], curves[[j]])
  }))
  L <- diff(diag(k))
  d <- L %*% sapply(curves, auc)
  list(dataset = dataset, status = status, markers = markers,
       statistic = drop(t(d) %*% solve(L %*% S %*% t(L), d)))
}

jsonlite::write_json(list(
  versions = lapply(c(pROC = "pROC", DescTools = "DescTools", epiR = "epiR"),
                    function(x) as.character(packageVersion(x))),
  calls = c("epiR::epi.tests", "DescTools::BinomCI(method = 'agresti-coull')",
            "DescTools::BinomRatioCI(method = 'koop')", "DescTools::BinomDiffCI(method = 'scorecc')",
            "pROC::coords", "pROC::auc(partial.auc = c(0.9, 0.65))", "pROC::var", "pROC::cov"),
  markers = list(
    describe_marker("asah", "poor_outcome", "s100b", 0.22, "higher"),
    describe_marker("asah", "poor_outcome", "wfns", 4, "higher"),
    describe_marker("pima", "diabetes", "glucose", 140, "higher"),
    describe_marker("gbsg", "rfs_event", "pgr", 20, "lower")
  ),
  joint = list(
    compute_joint_statistic("asah", "poor_outcome", c("s100b", "ndka", "wfns")),
    compute_joint_statistic("pima", "diabetes", c("age", "bmi", "skinfold", "pedigree"))
  )
), "tests/reference/accuracy.json", auto_unbox = TRUE, digits = 13)
