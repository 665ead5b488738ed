# Writes components.json: REML variance components of unbalanced designs. Run from the root.
library(lme4)
control <- lmerControl(
  optimizer = "bobyqa", optCtrl = list(rhoend = 1e-12), check.conv.singular = "ignore"
)
read_long <- function(name, pattern) {
  wide <- read.csv(file.path("data", paste0(name, ".csv")))
  wide <- wide[grep(pattern, names(wide))]
  data.frame(
    s = as.vector(row(wide)), r = sub("_[123]$", "", names(wide)[col(wide)]), y = unlist(wide)
  )
}
fit <- function(name, pattern, formula, period, rename = FALSE) {
  data <- read_long(name, pattern)
  if (rename) data$r <- (seq_len(nrow(data)) - 1) %/% max(data$s)
  # Every period-th reading, in column order, is deleted.
  if (period > 0) data <- data[seq_len(nrow(data)) %% period != 0, ]
  components <- as.data.frame(VarCorr(lmer(as.formula(formula), data, control = control)))
  list(
    dataset = name, columns = pattern, period = period, formula = formula,
    variances = as.list(setNames(components$vcov, components$grp))
  )
}
crossed <- "y ~ (1|s) + (1|r)"
replicated <- "y ~ (1|s) + (1|r) + (1|s:r)"
entries <- list(
  fit("shrout_fleiss", "judge", crossed, 5, TRUE),
  fit("goniometer", "_", crossed, 4, TRUE),
  fit("goniometer", "lamoreux", crossed, 5, TRUE),
  fit("bfi", "^n[1-5]$", crossed, 0, TRUE),
  fit("goniometer", "_", replicated, 0),
  fit("goniometer", "_", replicated, 3),
  fit("goniometer", "_", replicated, 7),
  fit("goniometer", "_[12]", replicated, 4)
)
jsonlite::write_json(
  list(lme4 = as.character(packageVersion("lme4")), entries = entries),
  "tests/reference/components.json", auto_unbox = TRUE, digits = 10, pretty = TRUE
)
