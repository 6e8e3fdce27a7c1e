"""A class goes on under a protocol whose change no student can notice."""

import pytest


@pytest.mark.parametrize(
    ("change", "is_same"), [({"equivalence_margin": 0.1}, True), ({"feedback": "off"}, False)]
)
def test_a_class_keeps_its_links_and_students_unless_they_could_notice(inner, change, is_same):
    first = inner()
    first.student().join()
    kept = first.room.lesson.kept
    first.room.close()
    second = inner(**change).room
    assert (second.lesson.kept == kept) == is_same
    assert len(second.register.folders) == is_same
