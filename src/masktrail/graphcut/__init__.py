"""Minimum cuts and Potts labellings, on general graphs and on images."""

from masktrail.graphcut.candidates import Candidates
from masktrail.graphcut.expansion import label_nodes
from masktrail.graphcut.graph import Graph, build_graph
from masktrail.graphcut.maxflow import min_cut
from masktrail.graphcut.parametric import parametric_cuts
from masktrail.graphcut.pixels import LabelCosts, label_pixels
from masktrail.settings.regions import WindowCliques

__all__ = [
    "Candidates",
    "Graph",
    "LabelCosts",
    "WindowCliques",
    "build_graph",
    "label_nodes",
    "label_pixels",
    "min_cut",
    "parametric_cuts",
]
