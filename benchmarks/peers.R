# bnlearn's tabu search of a CSV file. Prints its version, its CPU seconds, and then one arc a line.
# Like the other learners, it is timed by the median of as many runs, up to `runs`, as start within a second.
suppressMessages(library(bnlearn))
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE)
runs <- as.integer(arguments[2])
times <- c()
while (length(times) < runs && sum(times) < 1) {
  times <- c(times, sum(system.time(dag <- tabu(data, score = "bde", iss = 1))[1:2]))
}
cat(as.character(packageVersion("bnlearn")), median(times), paste(dag$arcs[, 1], dag$arcs[, 2]), sep = "\n")
