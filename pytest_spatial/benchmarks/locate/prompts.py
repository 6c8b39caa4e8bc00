"""What the debaters and their judge are asked."""

from collections.abc import Sequence

from pytest_spatial.benchmarks.locate.problems import Frame, Log, Survey
from pytest_spatial.benchmarks.locate.reckoning import Journey, Leg
from pytest_spatial.benchmarks.locate.voxels import SHAPE, SIZE, Distribution

_ANSWER = (
    "Give your reasons briefly, citing frames. Then write 'Answer:' and up to five voxels with "
    "their probabilities, one to a line, in the form (i, j, k): probability."
)


def predict(survey: Log) -> str:
    return f"{_evidence(survey)}\n\n{_ANSWER}"


def debate(
    survey: Log,
    name: str,
    contentiousness: float,
    arguments: Sequence[tuple[str, str]] = (),
    opposed: Distribution | None = None,
) -> str:
    """`opposed` is the other debater's distribution, after blending."""
    parts = [
        _evidence(survey),
        f"You are debater {name} of two. Contentiousness is {contentiousness:.0%}: near 100%, "
        "challenge the other debater and press rival readings of the log; near 0%, seek agreement.",
    ]
    if arguments:
        parts += ["The arguments so far:", *(f"Debater {who}: {text}" for who, text in arguments)]
    if opposed:
        parts.append(f"The other debater's distribution, blended with yours:\n{_lines(opposed)}")
    return "\n\n".join([*parts, _ANSWER])


def crit(survey: Log, conclusion: Distribution, argument: str, rival: str) -> str:
    return (
        f"{_evidence(survey)}\n\nYou are the judge of a debate. One side concludes:\n"
        f"{_lines(conclusion)}\n\nIt argues: {argument}\n\nThe other side argues: {rival}\n\n"
        "List the reasons for this conclusion, then the rival reasons against it. Rate each from "
        "1 to 10 for validity (does its claim follow?) and credibility (does the log bear it "
        "out?). Write one to a line, in these forms:\n"
        "Reason: its gist | validity: rating | credibility: rating\n"
        "Rival: its gist | validity: rating | credibility: rating"
    )


def _evidence(survey: Log) -> str:
    i, j, k = (count - 1 for count in SHAPE)
    return (
        f"{_journey(survey) if isinstance(survey, Journey) else _survey(survey)}\n\n"
        f"Voxel (i, j, k) is the {SIZE} m cube whose lowest corner is at x = {SIZE} i, "
        f"y = {SIZE} j, z = {SIZE} k. i is 0 to {i}, j is 0 to {j} and k is 0 to {k}. "
        f"Which voxel holds the centre of the {survey.target}?"
    )


def _journey(journey: Journey) -> str:
    start = journey.start
    log = "\n".join(f"{n}. {_leg(leg, journey.target)}" for n, leg in enumerate(journey.legs, 1))
    return (
        f"A robot crossed a large open yard. It started at (x, y) = ({start.x:g}, {start.y:g}), in "
        f"metres, with a heading of {start.heading:g} degrees anticlockwise from the x axis. In "
        "each frame of its log it turned on the spot, by an angle in degrees, and then drove "
        "straight ahead. These figures are exact, and left is anticlockwise. Where it then saw "
        f"the {journey.target}, the frame gives the bearing in degrees anticlockwise from the "
        "heading, and the height z of its centre. It cannot measure how far away a thing is. "
        f"Bearings and heights are noisy, and a label may be wrong.\n\n{log}"
    )


def _leg(leg: Leg, target: str) -> str:
    move = f"{'right' if leg.turn < 0 else 'left'} {abs(leg.turn):g}, drive {leg.length:g} m"
    if leg.bearing is None:
        return move
    return f"{move}: {target}, bearing {leg.bearing:g}, z {leg.height:g}"


def _survey(survey: Survey) -> str:
    log = "\n".join(_frame(number, frame) for number, frame in enumerate(survey.frames, 1))
    return (
        "A robot explored an office. Each frame of its log gives its position (x, y) in metres and "
        "its heading in degrees anticlockwise from the x axis. Each object that it saw has a "
        "distance along the floor, a bearing in degrees anticlockwise from the heading, and the "
        "height z of its centre. Readings are noisy, and a label may be wrong.\n\n"
        f"{log}"
    )


def _frame(number: int, frame: Frame) -> str:
    pose = frame.odometry
    seen = "; ".join(
        f"{s.label} {s.distance:g} m, bearing {s.bearing:g}, z {s.height:g}" for s in frame.objects
    )
    return f"{number}. ({pose.x:g}, {pose.y:g}) heading {pose.heading:g}: {seen or 'nothing'}"


def _lines(distribution: Distribution) -> str:
    # Rounded twice, so that the last bit of a logarithm cannot tip a digit or the order.
    shares = {voxel: round(p, 9) for voxel, p in distribution.items()}
    return "\n".join(f"{v}: {shares[v]:.3f}" for v in sorted(shares, key=lambda v: -shares[v]))
