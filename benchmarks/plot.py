"""The plot of accuracy against speed."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter

OURS, PEERS = "#d1495b", "#55606e"


def plot_accuracy_against_speed(
    path: Path, accuracy: Mapping[str, float], speeds: Mapping[str, float], stock: float, floor: str
) -> None:
    """Stock SAM 2.1 is timed but not scored, so it is a line and not a point."""
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, speed in speeds.items():
        colour, place = OURS if "`" in name else PEERS, (speed, accuracy[name])
        axes.scatter(*place, s=60, color=colour)
        axes.annotate(
            name.replace("`", ""),
            place,
            (0, -16 if "," in name else 8),
            textcoords="offset points",
            ha="center",
        )
    axes.axvline(stock, color=PEERS, linestyle=":")
    axes.text(stock * 1.1, 0.93, "Stock SAM 2.1 tiny (speed only)", color=PEERS)
    axes.axhline(accuracy[floor], color=PEERS, linestyle="--", linewidth=1)
    axes.text(stock * 1.1, accuracy[floor] + 0.015, floor, color=PEERS)
    axes.set(xscale="log", xlim=(stock / 2, max(speeds.values()) * 2), ylim=(0, 1))
    axes.set(xlabel="Frames per second at 854x480, on two cores", ylabel="Mean J on 15 DAVIS clips")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "masktrail"}):
        figure.savefig(path, metadata={"Date": None})
