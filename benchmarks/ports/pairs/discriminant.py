import numpy as np
import pandas as pd

flowers = pd.read_csv("iris.csv")
by_species = flowers.groupby("Species")
means = by_species.mean()
covs = {name: rows.drop(columns="Species").cov() for name, rows in by_species}
pooled = sum(covs.values()) / 3
gap = means.loc["virginica"] - means.loc["versicolor"]
direction = np.linalg.solve(pooled, gap)
distance = np.sqrt(direction @ gap)
numbers = flowers.iloc[:, :4]
summary_table = pd.DataFrame({"sd": numbers.std(), "mean": numbers.mean()})
flowers["ratio"] = np.log(flowers["Petal.Length"] / flowers["Petal.Width"])
