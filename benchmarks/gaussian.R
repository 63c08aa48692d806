# Rscript gaussian.R PRODUCTS.csv DF ITERATIONS SEED SAVE
# Prints BDgraph's CPU seconds, its edge probabilities and, if SAVE, every graph that it visited.
suppressMessages(library(BDgraph))
given <- commandArgs(trailingOnly = TRUE)
products <- unname(as.matrix(read.csv(given[1], header = FALSE)))
run <- function(save) {
  set.seed(as.integer(given[4]))
  bdgraph(products, n = as.integer(given[2]), iter = as.integer(given[3]), g.prior = 0.5, df.prior = 3,
          save = save, cores = 1, verbose = FALSE)
}
# The timed run saves no graphs, as that would slow it. The same seed then repeats it.
invisible(capture.output(used <- system.time(fit <- run(FALSE))))
links <- plinks(fit, round = 6)
cat(used[["user.self"]] + used[["sys.self"]], "\n")
cat(links[upper.tri(links)], "\n")
if (as.logical(given[5])) {
  invisible(capture.output(fit <- run(TRUE)))
  cat(fit$sample_graphs, sep = "\n")
}
