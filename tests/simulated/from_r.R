# Writes from_r.json: simulated data, and what R makes of them. Run it in this folder.
# The stored file is from R 4.2.2, afex 1.2.1, lme4 1.1.31 and pROC 1.18.0.
suppressPackageStartupMessages({ library(afex); library(pROC); library(lme4); library(jsonlite) })
set.seed(1)
brief <- function(test) list(statistic = unname(test$statistic), p = test$p.value)

people <- data.frame(id = 1:23, group = rep(c("a", "b", "c"), c(5, 8, 10)), sex = rep_len(c("f", "m"), 23))
long <- merge(people, expand.grid(visit = c("v1", "v2"), condition = c("x", "y", "z")))
long <- long[order(long$id, long$condition, long$visit), ]
long$value <- round(rnorm(23)[long$id] + rnorm(138, as.integer(long$condition) / 3 * (long$group == "a"), as.integer(long$condition)), 4)
fit <- suppressMessages(aov_ez("id", "value", long, c("group", "sex"), c("condition", "visit")))
table <- anova(fit, correction = "GG", es = "ges")
anova <- list(
  group = people$group, sex = people$sex, values = long$value,
  effects = data.frame(effect = rownames(table), F = table$F, ges = table$ges, p = table$`Pr(>F)`)
)

samples <- lapply(list(c(12, 6), c(12, 0), c(60, 6)), function(size) {
  x <- round(matrix(rnorm(3 * size[1], c(0, 1, 1.5), c(1, 2, 3)), ncol = 3, byrow = TRUE), size[2])
  short <- x[1:8, 2]
  welch <- t.test(x[, 1], short)
  pearson <- cor.test(x[, 1], x[, 2])
  suppressWarnings(list(
    columns = t(x),
    welch = c(brief(welch), list(df = unname(welch$parameter), ci = c(welch$conf.int))),
    mann_whitney = brief(wilcox.test(x[, 1], short)),
    signed_rank = brief(wilcox.test(x[, 1], x[, 2], paired = TRUE)),
    kruskal_wallis = brief(kruskal.test(list(x[, 1], short, x[, 3]))),
    friedman = brief(friedman.test(x)),
    pearson = list(r = unname(pearson$estimate), p = pearson$p.value, ci = c(pearson$conf.int)),
    spearman = with(cor.test(x[, 1], x[, 2], method = "spearman", exact = FALSE), list(rho = unname(estimate), p = p.value))
  ))
})

signal <- rep(0:1, c(35, 25))
first <- round(rnorm(60, 1.4 * signal), 1)
second <- round(first / 2 + rnorm(60))
curve <- function(scores, kept = 1:60) roc(signal[kept], scores[kept], direction = "<", quiet = TRUE)
paired <- roc.test(curve(first), curve(second), paired = TRUE)
aucs <- list(
  signal = signal, first = first, second = second,
  paired = c(brief(paired), list(ci = c(paired$conf.int))),
  independent = brief(roc.test(curve(first), curve(second, 11:60), paired = FALSE))
)

trials <- read.csv("mixed_balanced.csv")
trials <- trials[trials$visit == 1 & trials$condition == "even", ]
follows <- c(FALSE, diff(trials$trial) == 1 & trials$participant[-1] == head(trials$participant, -1))
trials$last_answer <- 2 * c(NA, head(trials$response, -1)) - 1
trials$last_source <- 2 * c(NA, head(trials$stimulus, -1)) - 1
trials$signal <- trials$stimulus - 0.5
history <- suppressMessages(glmer(
  response ~ signal + last_answer + last_source + (signal + last_answer + last_source | participant),
  trials[follows, ], binomial("probit"), glmerControl(optimizer = "bobyqa", tolPwrss = 1e-13)
))

found <- list(anova = anova, samples = samples, aucs = aucs, history = as.list(fixef(history)))
write_json(found, "from_r.json", digits = 12, auto_unbox = TRUE)
