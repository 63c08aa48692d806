"""A Gaussian graph's prime components, and each one's share of the marginal likelihood."""

import streamlit as st

from egviz.errors import listing
from egviz.families.gaussian.constants import LogValue
from egviz.families.gaussian.marginal import GaussianMarginal
from egviz.graphs.mixed import MixedGraph
from egviz.ui.widgets import counted, number, say, term


def value_text(found: LogValue, exact_digits: int = 2) -> str:
    return number(found.value, exact_digits if found.exact else 2)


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
        ", shaded in the picture, each divided by its ",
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
    rows = [
        {
            "Prime component P": listing(prime.nodes, 6),
            "Separator S": listing(prime.separator, 4) or "none",
            "log f(P)/f(S)": value_text(prime.term, 4),
            "Found": _how(prime.term),
        }
        for prime in sorted(primes, key=lambda prime: -len(prime.nodes))
    ]
    st.dataframe(rows, hide_index=True, height=min(38 + 35 * len(rows), 320))


def _how(found: LogValue) -> str:
    if found.exact:
        return "exactly"
    error = "" if found.standard_error is None else f" ± {found.standard_error:.1g}"
    draws = f", {found.effective_draws:,.0f} effective draws" if "Monte Carlo" in found.methods else ""
    return found.method + error + draws
