"""A workspace's formulas as LaTeX for a paper."""

from egviz.plots.formulas import (
    cancelled_latex,
    escape_latex,
    factorisation_latex,
    set_latex,
    statement_latex,
)
from egviz.scores.estimate import Estimate
from egviz.workspace.state import Workspace
from egviz.workspace.steps import ScoredStep, scored_steps

_MOST_STATEMENTS = 12


def formulas_latex(workspace: Workspace) -> str:
    r"""The model on screen, then the Bayes factor of each step. It needs \usepackage{amsmath}."""
    entries = scored_steps(workspace)
    lines = [r"% Needs \usepackage{amsmath}. f(a \mid b) stands for f(D_a \mid D_b).", *_model(entries[-1])]
    for number, entry in enumerate(entries):
        lines += _step(number, entry)
    return "\n".join(lines) + "\n"


def _model(entry: ScoredStep) -> list[str]:
    lines = []
    if entry.model and entry.model.essential:
        lines.append(rf"\[ f(D \mid G) = {factorisation_latex(entry.model.essential)} \]")
    elif entry.step.generators:
        lines.append(rf"\[ G = {''.join(f'[{set_latex(term)}]' for term in entry.step.generators)} \]")
    if entry.estimate:
        lines.append(rf"\[ \log f(D \mid G) {_relation(entry.estimate)} \]")
    return lines


def _step(number: int, entry: ScoredStep) -> list[str]:
    step, lines = entry.comparison, []
    if step:
        lines.append(rf"\[ B_{{{number}}} = {cancelled_latex(step)} \]")
        if 0 < len(step.tests) <= _MOST_STATEMENTS:
            tests = (f"{'asserts' if t.asserted else 'drops'} ${statement_latex(t)}$" for t in step.tests)
            lines.append(f"The step {', '.join(tests)}.")
    if entry.bayes_factor:
        lines.append(rf"\[ \log B_{{{number}}} {_relation(entry.bayes_factor)} \]")
    # The label goes in a comment, since pdfLaTeX lacks its arrows and Greek letters.
    return ["", f"% Step {number}: {escape_latex(entry.step.label)}", *lines] if lines else []


def _relation(found: Estimate) -> str:
    return ("=" if found.exact else r"\approx") + f" {found.value:.4f}"
