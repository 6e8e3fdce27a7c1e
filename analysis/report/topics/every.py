"""The topics that a study's data allow, in the order of the report."""

from analysis.report.topics.areas import areas
from analysis.report.topics.factors import factors
from analysis.report.topics.history import history
from analysis.report.topics.learning import learning
from analysis.report.topics.metacognition import metacognition
from analysis.report.topics.scores import scores
from analysis.report.topics.times import times
from analysis.report.topics.topic import Topic
from analysis.report.topics.typical import typical
from analysis.results import Results


def topics(results: Results) -> list[Topic]:
    makers = (factors, areas, metacognition, learning, scores, times, history, typical)
    return [topic for make in makers if results.group.people and (topic := make(results))]
