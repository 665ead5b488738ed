# Writes tests/reference/prediction.json. Run it from the project's root directory.
suppressMessages({
  library(survival); library(riskRegression); library(prodlim); library(rms); library(sandwich)
})
load_data <- function(name) read.csv(file.path("data", paste0(name, ".csv")))

# Score() drops subjects who are censored at the horizon; agreelib counts them as controls. Half a
# day added to each censored time gives agreelib's conventions, which put events first in a tie.
validate_predictions <- function(time, event, p, horizon, thresholds, cause = 1) {
  d <- data.frame(time = time + 0.5 * (event == 0), event = event, p = p, l = qlogis(p))
  score <- Score(list(p), Hist(time, event) ~ 1, d, times = horizon, cause = cause, summary = "ipa")
  G <- survfit(Surv(time, event == 0) ~ 1, d)
  d$D <- as.numeric(d$time <= horizon & d$event == cause)
  d$W <- (d$event > 0 | d$time > horizon) / stepfun(G$time, c(1, G$surv))(pmin(d$time, horizon))
  d$W[!is.finite(d$W)] <- 0
  compute_risk <- function(rows) {
    fit <- survfit(Surv(time, factor(event, 0:2)) ~ 1, d[rows, ])
    summary(fit, times = horizon, extend = TRUE)$pstate[, cause + 1]
  }
  fit_glm <- function(formula) {
    glm(formula, quasibinomial, d, weights = W, control = glm.control(1e-13))
  }
  knots <- quantile(d$l, c(0.1, 0.5, 0.9))
  curve <- fit_glm(D ~ rcs(l, knots))
  risk <- compute_risk(TRUE)
  list(
    auc = score$AUC$score$AUC, auc_se = score$AUC$score$se,
    brier = score$Brier$score$Brier[2], brier_se = score$Brier$score$se[2],
    scaled = score$Brier$score$IPA[2],
    observed_expected_ratio = risk / mean(p),
    intercept = coef(fit_glm(D ~ offset(l)))[[1]], slope = coef(fit_glm(D ~ l))[[2]],
    curve = unname(predict(curve, data.frame(l = qlogis(c(0.2, 0.5, 0.9))), type = "response")),
    thresholds = thresholds,
    net_benefit = sapply(thresholds, \(t) mean(p >= t) * (compute_risk(p >= t) - t) / (1 - t)),
    treat_all = (risk - thresholds) / (1 - thresholds)
  )
}
result <- list(versions = sapply(
  c("survival", "riskRegression", "rms", "sandwich"), \(x) format(packageVersion(x)), simplify = FALSE
))

pima <- subset(load_data("pima"), split == "test")
pima$l <- with(pima, -9.4 + 0.031 * glucose + 0.092 * bmi + 0.053 * age)
get_last_coefficient <- function(formula) {
  fit <- glm(formula, binomial, pima, control = glm.control(1e-13))
  unname(c(tail(coef(fit), 1), tail(sqrt(diag(sandwich(fit))), 1)))
}
result$pima <- list(
  intercept = get_last_coefficient(diabetes ~ offset(l)), slope = get_last_coefficient(diabetes ~ l)
)
set.seed(1)
fit <- lrm(
  diabetes ~ glucose + age + bmi + diastolic_bp + skinfold + pregnancies + pedigree,
  subset(load_data("pima"), split == "train"), x = TRUE, y = TRUE
)
indices <- validate(fit, B = 1000)
result$optimism <- list(
  apparent = indices["Dxy", "index.orig"] / 2 + 0.5,
  corrected = indices["Dxy", "index.corrected"] / 2 + 0.5,
  slope = indices["Slope", "index.corrected"]
)

pbc <- load_data("pbc")
p <- plogis(-1.8 + 1.5 * log(pbc$bili))
result$pbc <- validate_predictions(pbc$time, pbc$status, p, 1826, c(0.1, 0.3, 0.6), cause = 2)
result$pbc_transplant <- validate_predictions(pbc$time, pbc$status, p / 5, 3000, c(0.02, 0.05))

# Two Cox models, fitted to the node-positive patients of rotterdam and validated on gbsg.
rotterdam <- subset(load_data("rotterdam"), nodes > 0)
gbsg <- load_data("gbsg")
formulas <- list(
  basic = Surv(rfs_time, rfs_event) ~ log(nodes) + size_group + grade,
  extended = Surv(rfs_time, rfs_event) ~ log(nodes) + size_group + grade + log(pgr + 1)
)
# Breslow's baseline hazard, interpolated linearly between observed times, as in lifelines.
risks <- lapply(formulas, function(formula) {
  fit <- coxph(formula, rotterdam, x = TRUE, control = coxph.control(eps = 1e-11))
  curves <- survfit(fit, gbsg, ctype = 1, se.fit = FALSE)
  unname(1 - exp(-apply(curves$cumhaz, 2, \(hazard) approx(curves$time, hazard, 1826)$y)))
})
result$gbsg <- lapply(
  risks, \(p) validate_predictions(gbsg$rfs_time, gbsg$rfs_event, p, 1826, c(0.3, 0.4, 0.5))
)
gbsg$time <- gbsg$rfs_time + 0.5 * (gbsg$rfs_event == 0)
score <- Score(risks, Hist(time, rfs_event) ~ 1, gbsg, times = 1826, null.model = FALSE)
result$differences <- list(
  auc = with(score$AUC$contrasts, c(delta.AUC, se)),
  brier = with(score$Brier$contrasts, c(delta.Brier, se))
)
jsonlite::write_json(
  result, "tests/reference/prediction.json", auto_unbox = TRUE, digits = 12, pretty = TRUE
)
