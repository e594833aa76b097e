# Example data, from the packages that publish them.

dataset <- function(name, package) {
  holder <- new.env()
  data(list = name, package = package, envir = holder)
  holder[[name]]
}

labelled <- function(table, groups = NULL) {
  list(values = as.matrix(table), names = colnames(table), groups = groups)
}

stocks <- function() {
  stockdata <- dataset("stockdata", "huge")
  returns <- diff(log(stockdata$data))
  colnames(returns) <- stockdata$info[, 1]
  labelled(returns, stockdata$info[, 2])
}

genes <- function() labelled(dataset("geneExpression", "BDgraph"))

marks <- function() labelled(dataset("marks", "ggm"))

bfi <- function() {
  items <- dataset("bfi", "psych")[, 1:25]
  traits <- c("Agreeableness", "Conscientiousness", "Extraversion", "Neuroticism", "Openness")
  labelled(items, rep(traits, each = 5))
}

virginica <- function() {
  iris <- dataset("iris", "datasets")
  labelled(iris[iris$Species == "virginica", 1:4])
}
