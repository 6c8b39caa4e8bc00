"""The nine relations, as steps on a grid where x grows to the right and y upwards."""

from dataclasses import dataclass

AGENT = r"[A-Z]{1,3}\d*"  # the pattern of an agent's name

Step = tuple[int, int]

OFFSETS: dict[str, Step] = {
    "left": (-1, 0),
    "right": (1, 0),
    "above": (0, 1),
    "below": (0, -1),
    "upper-left": (-1, 1),
    "upper-right": (1, 1),
    "lower-left": (-1, -1),
    "lower-right": (1, -1),
    "overlap": (0, 0),
}
_NAMES = {offset: name for name, offset in OFFSETS.items()}


@dataclass(frozen=True)
class Fact:
    """`subject` is one step from `reference`, in the direction of `relation`."""

    subject: str
    relation: str
    reference: str

    def reversed(self) -> "Fact":
        return Fact(self.reference, opposite(self.relation), self.subject)

    def about(self, agent: str) -> "Fact":
        return self if agent == self.subject else self.reversed()

    def __str__(self) -> str:
        if self.relation == "overlap":
            return f"{self.subject} overlaps {self.reference}"
        of = "" if self.relation in ("above", "below") else " of"
        return f"{self.subject} is {self.relation}{of} {self.reference}"


def sign(value: float) -> int:
    return (value > 0) - (value < 0)


def relation_at(x: float, y: float) -> str:
    return _NAMES[sign(x), sign(y)]


def opposite(relation: str) -> str:
    x, y = OFFSETS[relation]
    return relation_at(-x, -y)


def moved(position: Step, relation: str) -> Step:
    return position[0] + OFFSETS[relation][0], position[1] + OFFSETS[relation][1]
