# bnlearn's graph for a CSV file of text categories and numeric measurements, printed as peers.R prints its own.
# "tabu" scores mixed columns by bic-cg, and "em" is structural.em with its defaults.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "", check.names = FALSE)
suppressMessages(library(bnlearn))
time <- system.time(dag <- switch(arguments[2], tabu = tabu(data, score = "bic-cg"), em = structural.em(data)))
writeLines(c(format(packageVersion("bnlearn")), sum(time[1:2]), paste(dag$arcs[, 1], dag$arcs[, 2])))
