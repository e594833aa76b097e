from workbench.models.bayes.copula_graph import CopulaGraphPosterior as CopulaGraphPosterior
from workbench.models.bayes.fixed_graph import GWishartPosterior as GWishartPosterior
from workbench.models.bayes.g_wishart import GWishart as GWishart
from workbench.models.bayes.graph_posterior import GraphPosterior as GraphPosterior
from workbench.models.bayes.pseudo_likelihood import PseudoLikelihoodGraph as PseudoLikelihoodGraph
from workbench.results.graph_posterior import GraphPosteriorFit as GraphPosteriorFit
from workbench.results.graph_posterior import LogConstant as LogConstant
from workbench.results.graph_posterior import StructureFit as StructureFit
