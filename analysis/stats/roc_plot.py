"""The plots that every kind of ROC shares."""

from collections.abc import Sequence

from analysis.plots.description import Axis, Guide, Layer, Line, Plot, Points

_CHANCE = Guide((0, 0), (1, 1))


def roc_plot(layers: Sequence[Layer]) -> Plot:
    x, y = Axis.of_rate("False-alarm rate"), Axis.of_rate("Hit rate")
    return Plot("roc", "ROC", "", x, y, [*layers, _CHANCE], aspect=1, equal_scales=True)


def z_roc_plot(line: Line, points: Points) -> Plot:
    x = Axis.spanning("z(false-alarm rate)", [*line.x, *points.x])
    y = Axis.spanning("z(hit rate)", [*line.y, *points.y])
    return Plot("zroc", "zROC", "", x, y, [line, points, _CHANCE], aspect=1, equal_scales=True)
