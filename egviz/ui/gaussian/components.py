"""A Gaussian graph's prime components, and each one's share of the marginal likelihood."""

import math

import streamlit as st

from egviz.errors import counted, listing
from egviz.families.gaussian.marginal import GaussianMarginal
from egviz.graphs.mixed import MixedGraph
from egviz.scores.estimate import Estimate
from egviz.ui.widgets import figure, plain, say, term

_MOST_ROWS = 50


def components_panel(marginal: GaussianMarginal, graph: MixedGraph) -> None:
    primes = marginal.components(graph)
    if hard := sum(not prime.complete for prime in primes):
        verb = "is" if hard == 1 else "are"
        which = (
            "its only prime component"
            if len(primes) == 1
            else f"{hard} of its {len(primes)} prime components"
        )
        say(f"The graph is not decomposable: {which} {verb} not complete", style="answer")
    else:
        say(f"The graph is decomposable, with {counted(len(primes), 'clique')}", style="answer")
    say(
        "The marginal likelihood is a product over the ",
        term("prime component", "prime components"),
        ", each divided by its ",
        term("separator"),
        ". A complete one has a closed form; the others are estimated.",
    )
    st.latex(
        r"f(\text{data} \mid G) = \prod_k \frac{f(P_k)}{f(S_k)}, \qquad "
        r"f(P) = (2\pi)^{-(n-1)|P|/2} \, \frac{I_P(\delta + n - 1,\, I + U)}{I_P(\delta,\, I)}"
    )
    say(
        term("G-Wishart constant", "Iₚ"),
        " is the G-Wishart's normalising constant on P, ",
        term("δ"),
        f" is {marginal.score.delta:g}, and ",
        term("U"),
        " holds the data's sums of squares and products.",
        style="note",
    )
    shown = sorted(enumerate(primes, 1), key=lambda entry: -len(entry[1].nodes))[:_MOST_ROWS]
    rows = [
        {
            "k": k,
            "Prime component P": plain(listing(prime.nodes, 6)),
            "Separator S": plain(listing(prime.separator, 4)) or "none",
            "log f(P)/f(S)": figure(prime.term),
            "Found": _how(prime.term),
        }
        for k, prime in sorted(shown, key=lambda entry: entry[0])
    ]
    st.table(rows, border="horizontal", hide_index=True)
    if len(primes) > _MOST_ROWS:
        say(f"These are the largest {_MOST_ROWS} of {len(primes):,}.", style="note")


def _how(found: Estimate) -> str:
    return found.accuracy + (
        f", {found.effective_draws:,.0f} effective draws" * math.isfinite(found.effective_draws)
    )
