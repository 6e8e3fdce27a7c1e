"""What the people in the sample said of themselves."""

from collections import Counter
from collections.abc import Iterator, Sequence

from analysis.importers.sessions.answers import answers_by_person, describe_answers
from analysis.importers.sessions.loading import Session, session_people
from analysis.methods.wording import listed, mean_and_sd, number
from experiment.protocol.forms import Value


def demographics(described: Sequence[Session], everyone: Sequence[Session]) -> dict[str, str]:
    """A sentence for each answer or score, by its name. Items that only add to a score have none.

    Answers come from `everyone`'s sessions, since intake may have been at a visit left out.
    """
    answers, origins = answers_by_person(everyone), {each.origin for each in described}
    people = {
        who: each.group
        for who, each in zip(session_people(everyone), everyone, strict=True)
        if each.origin in origins
    }
    groups = sorted(set(filter(None, people.values())))
    sentences = {}
    for name, column in describe_answers(everyone).items():
        values = {who: answers[who].get(name) for who in people}
        is_only_summed = bool(column.items and column.items[0].sum) and not column.is_score
        if is_only_summed or all(each is None for each in values.values()):
            continue
        sentence = f"{name[0].upper()}{name[1:]}: {', '.join(_summary([*values.values()]))}."
        for group in groups if len(groups) > 1 else ():
            own = [value for who, value in values.items() if people[who] == group]
            sentence += f" In “{group}”: {', '.join(_summary(own))}."
        sentences[name] = sentence
    return sentences


def _summary(values: Sequence[Value]) -> Iterator[str]:
    known = [each for each in values if each is not None]
    numbers = [each for each in known if not isinstance(each, str)]
    if known and len(numbers) == len(known):
        yield mean_and_sd(numbers, digits=1 if all(each % 1 == 0 for each in numbers) else 2)
        if len(set(numbers)) > 1:
            yield f"range {number(min(numbers))} to {number(max(numbers))}"
    elif known:
        yield listed(f"{how_many} “{each}”" for each, how_many in Counter(known).most_common())
    if missing := len(values) - len(known):
        yield f"{missing} not given"
