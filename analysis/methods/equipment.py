"""The response box and the markers, in words."""

from collections.abc import Iterator, Sequence

from analysis.methods.wording import gap, listed, number
from experiment.session.equipment import LSL_NAME, LabEquipment, MarkerSettings


def input_words(equipment: LabEquipment) -> str:
    box = equipment.response_box
    if not box.buttons:
        return "a keyboard"
    link = f"read over a serial port at {box.baud} baud" if box.port else "read as a keyboard"
    return f"a response box with {box.buttons} buttons, {link}"


def marker_words(markers: MarkerSettings) -> str:
    return f"Markers for blocks, sound onsets, answers and feedback were sent {_routes(markers)}."


def _routes(markers: MarkerSettings) -> str:
    routes = []
    if markers.lsl:
        routes.append(
            f"over Lab Streaming Layer (stream “{LSL_NAME}”), stamped with each event's logged time"
        )
    if markers.port:
        reset = f", each reset after {number(1000 * markers.pulse_s)} ms" if markers.pulse_s else ""
        routes.append(f"as bytes to a serial trigger box ({markers.baud} baud{reset})")
    return ", and ".join(routes)


def equipment_sentences(used: Sequence[LabEquipment]) -> Iterator[str]:
    """`used` has one item for each sitting."""
    if any(each.response_box.buttons for each in used):
        yield (
            "Two answers took the box's outer buttons, and a scale took its buttons from the left."
        )
        yield gap("the response box's make and model")
    marked = [each.markers for each in used if each.markers.is_used]
    for place, routes in enumerate(dict.fromkeys(map(_routes, marked))):
        yield f"In some sittings they were sent {routes}." if place else marker_words(marked[0])
    for codes in dict.fromkeys(each.codes for each in marked):
        named = (f"{code} ({name})" for name, code in codes if code)
        which = "The codes were" if codes == marked[0].codes else "In some sittings they were"
        yield f"{which} {listed(named)}."
    if 0 < len(marked) < len(used):
        yield "Some sittings had no markers."
    if marked:
        yield gap("the recording equipment, and the measured delay from marker to sound")
