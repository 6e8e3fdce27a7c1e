# The R side of models.py. Argument: a CSV of counts. Prints glmer's seconds and its d'.
suppressPackageStartupMessages(library(lme4))
counts <- read.csv(commandArgs(trailingOnly = TRUE)[1])
fit <- function() {
  suppressMessages(glmer(
    cbind(yes, no) ~ signal * condition + (signal + condition | participant),
    counts, binomial("probit"), glmerControl(optimizer = "bobyqa")
  ))
}
seconds <- replicate(3, system.time(fit())[["elapsed"]])
cat(median(seconds), fixef(fit())[["signal"]], "\n")
