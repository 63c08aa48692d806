"""The evidence for one step, the score of a model, and the checklist of validity."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape

from egviz.assets import asset
from egviz.displays import displayed
from egviz.errors import counted, number
from egviz.graphs.conditions import CONDITIONS, Violation
from egviz.graphs.mixed import MixedGraph
from egviz.graphs.moves.move import KINDS
from egviz.graphs.separation import Independence
from egviz.panels.markup import GLOSSARY, Html, answer, figure, joined, note, paragraph, strong, term
from egviz.plots.formulas import abbreviated, formula_html
from egviz.plots.marks import changes_in_words
from egviz.plots.palette import GREEN, VERMILLION, translucent
from egviz.scores.comparison import BANDS, MOST_FACTORS, Comparison, odds, strength
from egviz.scores.scoring import Scoring

MOST_STATEMENTS = 4
ROUGHLY = "≈ "
_SCALE_END = 8.0
_TERMS = {1: "semi-directed cycle", 2: "chordal", 3: "flag", 4: "strongly protected"}

NOTHING_CHOSEN = (
    answer("Choose a move to weigh it"),
    paragraph("Pick one under Moves, click an edge or two vertices, or draw on the canvas."),
)
SAME_MODEL = (
    answer("The model is the same"),
    paragraph("The two graphs stand for one class of DAGs, so no data can tell them apart."),
)
NO_DATA = note("There is no data, so moves have statements and formulas but no Bayes factors.")
ABOUT_F = joined(term("f", "f(…)"), " is the marginal likelihood of those columns.")


def same_model(*graphs: MixedGraph) -> tuple[str, ...]:
    """In place of a verdict, for graphs of one class."""
    if not any(graph.roles.unobserved for graph in graphs):
        return SAME_MODEL
    why = "Without what is unobserved they are scored as one class. What they imply may still differ."
    return answer("The score is the same"), paragraph(why)


def headline(log_bayes_factor: float, subject: str = "this step") -> Html:
    way = "for" if log_bayes_factor >= 0 else "against"
    return answer(f"{strength(log_bayes_factor).capitalize()} evidence {way} {subject}")


def conclusion(step: Comparison, subject: str = "this step") -> Iterator[Html]:
    """The `headline`, or why the Bayes factor cannot be taken at its word."""
    if conflict := step.conflict:
        yield answer(conflict.headline or f"The evidence on {subject} conflicts")
        yield paragraph(conflict.why)
    elif step.estimate:
        yield headline(step.estimate.value, subject)


def in_figures(value: str, how: str, times: str, favoured: bool) -> Html:
    rest = f" ({how}): the data are {times} times {'more' if favoured else 'less'} likely."
    return paragraph("Log ", term("Bayes factor"), " ", strong(value), rest)


def scale(log_bayes_factor: str) -> Html:
    """Kass and Raftery's bands in both directions, with a pointer at a number that is written for CSS."""
    ceilings = [floor for floor, _ in BANDS[1:]] + [_SCALE_END]
    bands = [
        (ceiling - floor, name, 0.12 + 0.12 * k)
        for k, ((floor, name), ceiling) in enumerate(zip(BANDS, ceilings, strict=True))
    ]
    spans = "".join(
        f'<span style="flex:{width} 0 0;background:{translucent(colour, depth)}">{name}</span>'
        for colour, side in ((VERMILLION, bands[::-1]), (GREEN, bands))
        for width, name, depth in side
    )
    at = f"clamp(1%, 50% + 50% * {log_bayes_factor} / {_SCALE_END}, 99%)"
    return Html(
        f'<div class="eg-scale" title="{escape(GLOSSARY["Kass and Raftery"])}">{spans}'
        f'<b style="left:{at}">▼</b></div>'
        '<div class="eg-ends eg-note"><span>← against</span><span>for →</span></div>'
    )


def weight(step: Comparison, scaled: bool = True) -> Iterator[Html]:
    """The Bayes factor, if there is data."""
    if (found := step.estimate) is None:
        return
    yield in_figures(figure(found, "+", 2), found.accuracy, odds(found.value), found.value >= 0)
    if scaled:
        yield scale(f"{found.value:.3f}")
    if step.log_prior_odds:
        total = number(found.value + step.log_prior_odds, signed=True)
        yield note("With the ", term("penalty per edge"), f", the log posterior odds are {total}.")


def far_apart(step: Comparison) -> Html | None:
    """What to say in place of the statements and the formula, if they are too many."""
    if len(step.exponents) <= MOST_FACTORS:
        return None
    remaining = counted(len(step.exponents), "factor")
    return note(f"The graphs are far apart: {remaining} remain after cancelling.")


def verb(test: Independence) -> str:
    return "asserts" if test.asserted else "drops"


def statements(step: Comparison) -> Iterator[Html]:
    """The independences that a step asserts or drops, and their classical test."""
    if len(step.tests) == 1:
        (test,) = step.tests
        yield paragraph(f"It {verb(test)} ", strong(str(test)), ", that ", term("⫫", test.in_words()), ".")
    else:
        for asserted in (True, False):
            if tests := [test for test in step.tests if test.asserted == asserted]:
                more = f" and {len(tests) - MOST_STATEMENTS} more" if len(tests) > MOST_STATEMENTS else ""
                listed = strong(";  ".join(map(str, tests[:MOST_STATEMENTS])))
                yield paragraph(
                    f"It {verb(tests[0])} the ", term("⫫", "independences"), " ", listed, f"{more}."
                )
    yield from classical_test(step)


def classical_test(step: Comparison) -> Iterator[Html]:
    if step.classical_test:
        yield paragraph(term("classical test", "Classical test"), f": {step.classical_test}.")
    elif step.score and step.tests:
        yield note("Neither model lies inside the other, so there is no classical test.")


def formula(step: Comparison, room: int = 34) -> Iterator[Html]:
    """For a page that has no KaTeX. It is kept to about `room` characters."""
    if step.exponents:
        short, letters = abbreviated(step, room)
        yield Html(formula_html(short, 0 if letters else room))
        yield under_formula(letters)


def under_formula(letters: Mapping[str, str]) -> Html:
    return note("Before and after cancelling. ", ABOUT_F, meanings(letters))


def meanings(letters: Mapping[str, str]) -> str:
    """The names that a formula has shortened to letters."""
    listed = ", ".join(f"{letter} = {name}" for letter, name in letters.items())
    return f" Here {listed}." * bool(letters)


def whole_evidence(step: Comparison, subject: str = "this step", scaled: bool = True) -> Iterator[Html]:
    if step.g == step.h and step.factorised:
        yield from SAME_MODEL
        return
    yield from conclusion(step, subject)
    yield from weight(step, scaled)
    if far := far_apart(step):
        yield far
    else:
        yield from statements(step)
        yield from formula(step)


def comparison_html(step: Comparison) -> str:
    """For a notebook's output, which has none of our styles."""
    style = ".egviz-output .eg-answer{font-weight:bold} .egviz-output .eg-formula{margin-bottom:1em}"
    font = "font-family:egviz,var(--jp-content-font-family,sans-serif)"
    parts = [*whole_evidence(step, "the second model", scaled=False)]
    if changes := changes_in_words(step.g, step.h):
        parts.append(note(f"From the first graph to the second: {changes}"))
    if step.scoring:
        parts.append(note(str(step.scoring)))
    sheet = f"<style>{asset('plots/independence.css')}{style}</style>"
    return displayed(sheet, f'<div class="egviz-output" style="{font}">', *parts, "</div>")


def likelihood(value: str, how: str, previewed: bool) -> Html:
    lead = "The preview's log " if previewed else "Log "
    return paragraph(lead, term("marginal likelihood"), " ", strong(value), f" ({how}).")


def scoring_account(scoring: Scoring, prior: bool = True) -> Html:
    """The score and, where it ranks models, the `prior`. What was done to the columns unfolds beneath."""
    lead = escape(f"{scoring.headline} {scoring.prior_sentence * prior}")
    if details := "".join(f"<li>{escape(sentence)}</li>" for sentence in scoring.details(40)):
        summary = f"<summary>{lead} <u>{escape(scoring.gist)}</u></summary>"
        return Html(f'<details class="eg-note eg-scoring">{summary}<ul>{details}</ul></details>')
    return note(Html(lead))


def checks(found: Sequence[Violation]) -> Html:
    """The four conditions of Theorem 1."""
    broken = {violation.condition for violation in found}
    items = "".join(
        ('<li class="broken">✗ ' if k in broken else "<li>✓ ") + f"{term(_TERMS[k], name)}</li>"
        for k, name in CONDITIONS.items()
    )
    return Html(f'<ul class="eg-checks" aria-label="The four conditions of Theorem 1">{items}</ul>')


def gain(log_bayes_factor: float | None, exact: bool) -> str:
    return (
        ""
        if log_bayes_factor is None
        else f"{'' if exact else ROUGHLY}{number(log_bayes_factor, signed=True)}"
    )


def move_label(figures: str, label: str, notes: Sequence[str]) -> Html:
    """What a row in the list of moves reads. `figures` has its `gain`."""
    small = (Html(f"<small>{escape(each)}</small>") for each in notes)
    return joined(figures and strong(f"{figures} "), label, *small)


def on_offer(kind: str | None, label: str) -> Html:
    return paragraph("On offer: ", _kind(kind), strong(label))


def taken(place: int | str, kind: str | None, label: str, against: int | str | None) -> Html:
    """`against` is the step that it is weighed against, if that is not the one before."""
    since = "" if against is None else f", against step {against}"
    return paragraph(f"Step {place}, taken: ", _kind(kind), strong(label), since)


def _kind(kind: str | None) -> Html:
    return Html(f'<abbr title="{escape(KINDS[kind])}">{kind}</abbr> · ' if kind in KINDS else "")
