# Saves trials.csv as R and SPSS do. LibreOffice made the workbooks, and Octave's make.m the rest.
d <- read.csv("trials.csv", colClasses = c(subject = "character"), encoding = "UTF-8")
d$stimulus <- factor(d$stimulus)
saveRDS(tibble::as_tibble(d), "tibble.rds", compress = "xz")
plain <- transform(d, response = as.logical(response), trial = seq_len(nrow(d)))
seed <- 3
save(plain, seed, file = "workspace.RData")
first <- d[1:3, ]
save(d, first, file = "two.rda", compress = "bzip2")
saveRDS(1:1e9, "sequence.rds")
write.table(d, "numbered.txt", fileEncoding = "UTF-8")
# The code 1 is "new", and 9 marks a missing answer.
d$stimulus <- haven::labelled(as.numeric(d$stimulus == "new"), c(old = 0, new = 1))
d$response <- haven::labelled_spss(replace(d$response, 4, 9), c(no = 0, yes = 1), na_values = 9)
d$rating <- haven::labelled(d$rating, c("sure new" = 1, "maybe new" = 2, "maybe old" = 3, "sure old" = 4))
haven::write_sav(d, "labelled.sav")
d$rating <- as.numeric(d$rating)
d$response <- haven::zap_missing(haven::zap_labels(d$response))
d$z <- scale(d$level)
saveRDS(d, "labelled.rds")
counts <- data.frame(hit = c(8, 15), miss = c(2, 5), fa = c(1, 4), cr = c(9, 16))
saveRDS(`rownames<-`(counts, c("ann", "bob")), "named-rows.rds")
