# Fisher's discriminant on the iris data, with data frames.
write.csv(iris, "iris.csv", row.names = FALSE)
flowers = read.csv("iris.csv")
groups = split(flowers[1:4], flowers$Species)
means = t(sapply(groups, colMeans))
covs = lapply(groups, cov)
pooled = Reduce(`+`, covs) / 3
direction = solve(pooled, means["virginica", ] - means["versicolor", ])
distance = sqrt(sum(direction * (means["virginica", ] - means["versicolor", ])))
summary.table = data.frame(mean = colMeans(flowers[1:4]), sd = sapply(flowers[1:4], sd))
flowers$ratio = log(flowers$Petal.Length / flowers$Petal.Width)
