import pytest

from pytest_spatial.benchmarks.prontoqa.problems import Problem
from pytest_spatial.benchmarks.prontoqa.proof.claims import read_claims
from pytest_spatial.benchmarks.prontoqa.theory import read_theory

THEORY = read_theory(
    Problem(
        "Every florp is a zubus. Zubuses are butterflies. Butterflies are not sour. "
        "Sheep are sour. Each prime number is prime. Mersenne primes are prime numbers. "
        "Florps are warm-blooded. Every wolf is kind. Mia is a florp. Leo is a sheep. "
        "7 is a Mersenne prime.",
        "Mia is sour.",
    )
)


def read(text, theory=THEORY):
    """Facts as `mia:florp`, rules as `florp>zubus`, and `!` for not."""
    return ", ".join(
        f"{s.subject}{'>' if s.rule else ':'}{'!' * s.denied}{s.term}"
        for sentence in read_claims(text, theory)
        for s in sentence
    )


def test_the_papers_excerpt(reference):
    paper = (reference.parent / "papers" / "steamroller.txt").read_text()
    start = paper.index("Statement 5:")
    theory = read_theory(
        Problem(
            "Lepidopterans are not hot. Each lepidopteran is not sunny. Sally is a lepidopteran.",
            "Sally is sunny.",
        )
    )
    assert read(paper[start : paper.index("\n\n", start)], theory) == (
        "lepidopteran>!hot, lepidopteran>!sunny, sally:lepidopteran, sally:!hot, sally:!sunny"
    )


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        # Number, articles and nouns of several words
        ("Florps are zubuses. All zubuses are butterflies.", "florp>zubus, zubus>butterfly"),
        ("A sheep is sour. Wolves are kind. MIA IS FLORP", "sheep>sour, wolf>kind, mia:florp"),
        ("No butterfly is sour. Butterflies aren't sour.", "butterfly>!sour, butterfly>!sour"),
        ("Mia isn\u2019t sour. Mia cannot be a sheep.", "mia:!sour, mia:!sheep"),
        ("7 is a prime number, so 7 is prime.", "7:prime number, 7:prime"),
        ("Mersenne primes are prime numbers.", "mersenne prime>prime number"),
        ("Mia must also be warm blooded.", "mia:warm-blooded"),
        ("A florp is a kind of zubus. Mia is kind.", "florp>zubus, mia:kind"),
        ("Mia belongs to the class of florps.", "mia:florp"),
        ("Sour things are not kind.", "sour>!kind"),
        ("Everything that is a florp is a zubus.", "florp>zubus"),
        ("If something is a florp, then it is a zubus.", "florp>zubus"),
        # Conjunctions
        ("Mia is a florp, a zubus and not sour.", "mia:florp, mia:zubus, mia:!sour"),
        ("Mia is a florp and florps are zubuses.", "mia:florp, florp>zubus"),
        ("Mia is a florp and every florp is a zubus.", "mia:florp, florp>zubus"),
        ("Mia is a florp and therefore a zubus.", "mia:florp, mia:zubus"),
        ("Mia is neither sour nor kind.", "mia:!sour, mia:!kind"),
        ("Mia is not sour or kind.", "mia:!sour, mia:!kind"),
        ("Mia is not sour but kind.", "mia:!sour, mia:kind"),
        ("Florps and sheep are kind.", "florp>kind, sheep>kind"),
        ("Mia and Leo are sheep.", "mia:sheep, leo:sheep"),
        ("Mia, who is a florp, is a zubus.", "mia:florp, mia:zubus"),
        ("Mia, being a florp, is therefore a zubus.", "mia:florp, mia:zubus"),
        ("Thus Mia, being a florp, cannot be sour.", "mia:florp, mia:!sour"),
        ("Florps are zubuses and are not sour.", "florp>zubus, florp>!sour"),
        ("Florps are zubuses and cannot be sour.", "florp>zubus, florp>!sour"),
        ("As a florp, Mia is a zubus.", "mia:florp, mia:zubus"),
        ("Mia is a florp, which is a zubus.", "mia:florp, florp>zubus, mia:zubus"),
        ("Florps are zubuses, which are butterflies.", "florp>zubus, zubus>butterfly"),
        ("Mia is a zubus (since florps are zubuses).", "mia:zubus, florp>zubus"),
        ("Mia is a florp (line 9) and a zubus (line 1).", "mia:florp, mia:zubus"),
        # Pronouns
        ("Florps are zubuses, making her a zubus.", "florp>zubus, mia:zubus"),
        (
            "Leo is a sheep, so he's sour. Now Mia. She is a florp.",
            "leo:sheep, leo:sour, mia:florp",
        ),
        ("Florps are zubuses, and they are kind.", "florp>zubus, florp>kind"),
        ("Mia is a florp, so they are a zubus.", "mia:florp, mia:zubus"),
        ("7 is a prime number. Hence it is prime.", "7:prime number, 7:prime"),
        # Lists, markdown, arrows and quotes
        ("1. **Mia** is a *florp*\n2) `Florps are zubuses`", "mia:florp, florp>zubus"),
        ("Mia is:\n- a florp\n- not sour\n\nDone.", "mia:florp, mia:!sour"),
        ("The rules are:\n- Florps are zubuses\n- Sheep are sour", "florp>zubus, sheep>sour"),
        ("| Mia is a florp | Florps are zubuses |", "mia:florp, florp>zubus"),
        ("florp -> zubus => butterfly → not sour", "florp>zubus, zubus>butterfly, butterfly>!sour"),
        ("Mia → florp → zubus", "mia:florp, florp>zubus, mia:zubus"),
        ("Mia is a florp → Mia is a zubus", "mia:florp, mia:zubus"),
        (r"$\text{Butterfly}(x) \rightarrow \neg \text{Sour}(x)$", "butterfly>!sour"),
        ("Florp(Mia), ¬Sour(Mia)", "mia:florp, mia:!sour"),
        ('"Florps are zubuses" gives the fact "Mia is a zubus."', "florp>zubus, mia:zubus"),
        ("By statement 3, Mia is sour.", "mia:sour"),
        # Verdicts on a statement
        ('The statement "Mia is sour." is false.', "mia:!sour"),
        ("The query 'Mia is sour' is true.", "mia:sour"),
        ("Mia is not sour. It is false.", "mia:!sour"),
        ("Is Mia a florp? Yes. Is she a sheep? No.", "mia:florp"),
        ("Subgoal: Mia is a florp. This is a given fact.", "mia:florp"),
        ("Goal: Mia is a florp (given)", "mia:florp"),
        ("It is false that Mia is sour.", "mia:!sour"),
        ("Therefore, the statement is **false**.", "mia:!sour"),
        ("So the query holds, and we are done.", "mia:sour"),
        # A conclusion that has been drawn is no goal
        ("This leads us to conclude that Mia is not sour.", "mia:!sour"),
        ("It is safe to conclude Mia is a zubus.", "mia:zubus"),
        ("To conclude, Mia is not sour.", "mia:!sour"),
        # Made-up classes
        ("Mia is a florp. Florps are zu", "mia:florp"),
        ("Mia is a zu", ""),
        ("Every yeti is a troll.", "yeti>troll"),
        ("Mia is not a sheep, but rather a florp.", "mia:!sheep, mia:florp"),
        ("Mia is a dragon. Dragons are sour.", "mia:dragon, dragon>sour"),
        ("Mia is an individual. Florp is a class. Every rule is a statement.", ""),
        # A claim beside what is none
        ("To show that Mia is sour, we recall that Mia is a florp.", "mia:florp"),
        ("Since sheep are sour, we need to show that Mia is a sheep.", "sheep>sour"),
        ("To prove Mia is a zubus we use the rule that florps are zubuses.", "florp>zubus"),
        ("We do not know that Mia is a sheep, but Mia is a florp.", "mia:florp"),
        ("No, Mia is not sour.", "mia:!sour"),
        ("The query is false because Mia is not sour.", "mia:!sour"),
        ("Subgoals:\n- Mia is sour\n- Mia is a sheep\nWe have: Mia is a florp", "mia:florp"),
        ("Query:\nMia is sour.\nMia is a florp.", "mia:florp"),
    ],
)
def test_claims(text, claims):
    assert read(text) == claims


@pytest.mark.parametrize(
    "text",
    [
        "Is Mia sour?",
        "Mia is a zubus?",
        "Are florps zubuses?",
        "True or false: Mia is sour.",
        "Is this true or false? Mia is sour.",
        '**Query:** "Mia is sour."',
        "This contradicts the claim that Mia is sour.",
        "Goal: Mia is a zubus.",
        "Subgoal 1.2: Mia is a zubus.",
        "Goals: {Mia is sour, Mia is a sheep}",
        'That contradicts "Mia is sour".',
        "New sub-goal: Mia is a sheep and Mia is a florp",
        "If Mia is a sheep, then Mia is sour.",
        "If Mia is a sheep, so is Leo, and Mia is sour.",
        "Mia is sour if Mia is a sheep.",
        "Mia is sour only if she is a sheep.",
        "Suppose Mia is a sheep.",
        "Suppose the statement is true.",
        "We must decide whether the statement is true or false.",
        "We cannot conclude that the statement is true.",
        "This does not allow us to conclude that Mia is sour.",
        "That is not enough to conclude that Mia is sour.",
        "To conclude that Mia is sour, we would need more.",
        "Let's check if Mia is a zubus.",
        "We must decide whether or not 'Mia is sour' is true.",
        "Mia would be sour. Mia might be a sheep.",
        "Mia is sour or kind.",
        "Mia is either a sheep or a florp.",
        "No rule says that florps are sour.",
        "There is no fact or rule stating that Mia is a sheep.",
        "Nothing says that Mia is a sheep.",
        "We can't conclude that Mia is sour.",
        "It does not follow that Mia is sour.",
        "That alone does not imply that Mia is sour.",
        "That doesn't mean Mia is sour.",
        "'Mia is a sheep' is not a given fact.",
        "'Mia is sour' cannot be proved.",
        "Mia is not necessarily sour.",
        "Mia is not known to be a sheep.",
        "Some florps are sour. Not all florps are sheep.",
        "",
    ],
)
def test_what_is_no_claim(text):
    assert read(text) == ""
