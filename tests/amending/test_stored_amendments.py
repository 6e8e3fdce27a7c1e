"""A stored folder of simulated listeners: sim010 was excluded and renamed, and sim002 withdrawn."""

from pathlib import Path

from analysis.progress.roster import Roster


def test_the_renamed_session_keeps_its_exclusion_and_the_withdrawn_id_stays_retired():
    roster = Roster.read(Path(__file__).parents[1] / "stored/format-2-amended")
    (entry,) = roster.entries
    assert (entry.manifest.participant, len(entry.session.records)) == ("sim001", 20)
    assert (entry.session.exclusion, roster.next_id()) == ("Fire alarm", "sim003")
