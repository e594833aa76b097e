from workbench.results.posterior import PosteriorFit as PosteriorFit
