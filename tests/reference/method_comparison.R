# Writes method_comparison.json: regressions of one method on another. Run from the root.
library(mcr)
creatinine <- na.omit(read.csv("data/creatinine.csv"))
pefr <- read.csv("data/pefr.csv")
# Integers, so that equal slopes are equal in floating point.
samples <- list(
  creatinine = round(100 * creatinine[c("serum", "plasma")]),
  pefr = pefr[c("wright", "mini_wright")]
)
summarize <- function(fit) list(
  intercept = unname(fit@para[1, ]), slope = unname(fit@para[2, ]),
  bias = unname(calcBias(fit, x.levels = 300)[1, c("Bias", "SE", "LCI", "UCI")])
)
entries <- lapply(samples, function(d) {
  x <- d[[1]]
  y <- d[[2]]
  deming <- function(ratio) summarize(
    mcreg(x, y, error.ratio = ratio, method.reg = "Deming", method.ci = "jackknife")
  )
  paba <- mcreg(x, y, method.reg = "PaBa", method.ci = "analytical", slope.measure = "tangent")
  m <- (x + y) / 2
  bias <- lm(I(x - y) ~ m)
  list(
    deming = list("1" = deming(1), "0.25" = deming(0.25), "3" = deming(3)),
    passing_bablok = list(intercept = unname(paba@para[1, ]), slope = unname(paba@para[2, ])),
    regression_limits = unname(c(coef(bias), sqrt(pi / 2) * coef(lm(abs(resid(bias)) ~ m))))
  )
})
jsonlite::write_json(
  list(mcr = as.character(packageVersion("mcr")), entries = entries),
  "tests/reference/method_comparison.json", auto_unbox = TRUE, digits = 10, pretty = TRUE
)
