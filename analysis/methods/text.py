"""A methods section, written from what the sessions recorded and from nothing else."""

from collections.abc import Callable, Sequence

from analysis.importers.sessions.loading import Session
from analysis.methods.analysis import analysis
from analysis.methods.apparatus import apparatus, software
from analysis.methods.counterbalancing import counterbalancing
from analysis.methods.design import design, questionnaires
from analysis.methods.deviations import deviations
from analysis.methods.payoffs import payoffs
from analysis.methods.people import exclusion_rules, exclusions, listener_model, participants
from analysis.methods.procedure import checks, procedure, trials, wording_differences
from analysis.methods.stimuli import stimuli
from analysis.methods.wording import by_protocol, gap, protocol_label
from analysis.progress.quality import Judge, judge

# Each takes the sessions of one protocol, and returns "" where it has nothing to say.
_PER_PROTOCOL = (
    ("Simulated listeners", listener_model),
    ("Design", design),
    ("Questionnaires", questionnaires),
    ("Stimuli", stimuli),
    ("Payoffs and priors", payoffs),
    ("Checks", checks),
    ("Procedure", procedure),
    ("Trials and feedback", trials),
    ("Counterbalancing", counterbalancing),
)


def methods_text(
    sample: Sequence[Session],
    left_out: Sequence[Session],
    verdict_of: Judge = judge,
    further: str = "",
) -> list[tuple[str, str]]:
    """Headings and paragraphs, as plain text. What only the lab knows is a `[TO FILL IN: ...]`.

    `sample` are the sessions in the group results, and `left_out` all the others. `further` is
    the paragraph on the analyses that the data allowed.
    """
    described = sample or left_out
    if not described:
        return [
            ("Methods", f"No twigsnap sessions were read. {gap('how the data were collected')}")
        ]
    groups = by_protocol(described)
    sections = [
        ("Participants", participants(sample, left_out)),
        ("Apparatus", apparatus(described)),
    ]
    for heading, write in _PER_PROTOCOL:
        sections += _per_protocol(heading, write, groups)
    sections.append(("Wording", wording_differences(sample)))
    # A session may have been excluded by a rule that nobody in the sample ran under.
    judged = (
        [*sample, *(each for each in left_out if not each.manifest.pilot)] if sample else left_out
    )
    sections += _per_protocol(
        "Exclusion rules", exclusion_rules, by_protocol(judged)[: len(groups)]
    )
    sections += [
        ("Exclusions", exclusions(sample, left_out, verdict_of)),
        ("Analysis", analysis(sample)),
        ("Further analyses", further),
        ("Software", software(described)),
        ("Deviations", deviations(sample, left_out)),
    ]
    return [(heading, paragraph) for heading, paragraph in sections if paragraph]


def _per_protocol(
    heading: str, write: Callable[[Sequence[Session]], str], groups: Sequence[Sequence[Session]]
) -> list[tuple[str, str]]:
    """Return one section, or one for each protocol where they differ."""
    paragraphs = [write(group) for group in groups]
    if len(set(paragraphs)) == 1:
        return [(heading, paragraphs[0])]
    return [
        (f"{heading}: {protocol_label(place, group)}", paragraph)
        for place, (group, paragraph) in enumerate(zip(groups, paragraphs, strict=True), 1)
    ]
