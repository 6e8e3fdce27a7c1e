"""From the two tables to a study's results."""

from dataclasses import dataclass, replace

from analysis.importers.sessions.loading import Session
from analysis.sources import Progress, Sample
from analysis.study.as_json import group_json, person_json
from analysis.study.further import Further, analyse_further
from analysis.study.further_json import further_json
from analysis.study.group import Group, analyse_group
from analysis.study.json_fields import Json
from analysis.study.person import Person, analyse_person
from analysis.study.person_data import PersonData, all_known
from analysis.study.strata import Stratum, analyse_strata
from experiment.workers import Mapper

RESULTS_FORMAT = 1


@dataclass(frozen=True, repr=False)
class Results:
    """Everything that the report draws on. Not a public interface."""

    sample: Sample
    people: tuple[Person, ...]
    group: Group
    strata: tuple[Stratum, ...]
    further: Further

    @property
    def simulated(self) -> bool | None:
        return self.sample.data.simulated

    @property
    def calibrated(self) -> bool | None:
        return all_known([row.calibrated for row in self.sample.data.participants])

    def sessions(self, in_sample: bool) -> list[Session]:
        """The records themselves, for the methods text. Only for a sample read from sessions."""
        chosen = (person for person in self.sample.people if person.in_sample == in_sample)
        return [self.sample.sessions[number] for each in chosen for number in each.row_numbers]

    def to_json(self) -> Json:
        return {
            "format": RESULTS_FORMAT,
            "simulated": self.simulated,
            "calibrated": self.calibrated,
            "warnings": list(self.sample.warnings_for_files),
            "notes": list(self.sample.data.notes),
            "rows_left_out": dict(self.sample.data.left_out),
            "unused_columns": list(self.sample.data.unused_columns),
            "group": group_json(self.group, self.strata) | further_json(self.further),
            "participants": [person_json(person) for person in self.people],
        }


def analyse(sample: Sample, progress: Progress, mapper: Mapper = map) -> Results:
    fitted = progress(mapper(analyse_person, sample.people), len(sample.people), "Fitting")
    people = tuple(map(_with_data, fitted, sample.people))
    group = analyse_group([person for person in people if person.in_sample])
    strata = analyse_strata(group.people)
    return Results(sample, people, group, strata, analyse_further(group.people))


def _with_data(person: Person, data: PersonData) -> Person:
    """Lets go of the copy of their trials that comes back from a helper."""
    return replace(person, data=data, parts=tuple(map(_with_data, person.parts, data.parts)))
