# Usage: Rscript model_matrix.R DATA.csv FORMULAS.txt. Prints one line of JSON for each formula.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], stringsAsFactors = TRUE)
format_array <- function(items) paste0("[", paste(items, collapse = ","), "]")
quote_text <- function(text) sprintf('"%s"', text)
for (line in readLines(arguments[2])) {
  model_terms <- terms(as.formula(line), data = data)
  design <- model.matrix(model_terms, data)
  cat(sprintf(
    '{"terms": %s, "intercept": %d, "columns": %s, "matrix": %s}\n',
    format_array(quote_text(attr(model_terms, "term.labels"))),
    attr(model_terms, "intercept"),
    format_array(quote_text(colnames(design))),
    format_array(sprintf("%.17g", design))
  ))
}
