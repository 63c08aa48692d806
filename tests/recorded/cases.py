"""Seeded searches and commands whose answers are recorded in `answers.json`.

`python -m tests.recorded.cases` records those that are missing. To accept a change, delete its entry first.
"""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

import egviz
from egviz.cli import main

ANSWERS = Path(__file__).with_name("answers.json")
MARKS = ["mechanics", "vectors", "algebra", "analysis"]
GROWTH = ["growth", "GDP60", "LifeExp", "EquipInv", "YrsOpen", "Mining", "PrScEnroll", "Age", "Area"]
# A family, its sample and columns, and its settings.
PROBLEMS = {
    "essential counts": ("essential", "rochdale", None, {}),
    "essential few": ("essential", "czech", list("ABCE"), {"ess": 2.0, "edge_penalty": 0.5}),
    "essential measurements": ("essential", "growth", GROWTH, {"delta": 4.0}),
    "essential perlman": ("essential", "czech", None, {"neighbourhood": "perlman"}),
    "decomposable": ("decomposable", "czech", list("ABCDE"), {}),
    "graphical": ("graphical", "czech", list("ABCE"), {}),
    "hierarchical": ("hierarchical", "czech", list("ABCE"), {"ess": 2.0}),
    "gaussian": ("gaussian", "marks", None, {}),
    "gaussian large": ("gaussian", "growth", GROWTH, {}),
    "gaussian-decomposable": ("gaussian-decomposable", "marks", MARKS, {"edge_penalty": 1.0}),
    "regression counts": ("regression", "rochdale", None, {"response": "A"}),
    "regression measurements": ("regression", "growth", GROWTH, {"response": "growth"}),
}
METHODS = {
    "auto": {},
    "exact": {},
    "ges": {},
    "greedy": {"restarts": 3},
    "moss": {"restarts": 2, "max_models": 3_000},
    "sss": {"iterations": 20},
    "mc3": {"iterations": 2_000, "chains": 3, "tolerance": 0.05},
}
SEARCHES = {
    f"{problem}: {method}": (problem, method, options)
    for problem, (family, *_) in PROBLEMS.items()
    for method, options in METHODS.items()
    if (method != "ges" or family == "essential") and (problem, method) != ("gaussian large", "exact")
} | {
    f"{problem}: edges by {edges}": (problem, "greedy", {"edges": edges, **options})
    for problem in ("essential few", "decomposable", "gaussian", "regression measurements")
    for edges, options in ((True, {}), ("chains", {"tolerance": 0.02}), ("bootstrap", {"replicates": 20}))
}
COMMANDS = [
    ["check", "a -> b -- c"],
    ["score", "rochdale", "A -- C -- G", "--ess", "2"],
    ["score", "czech", "[AB][BC][CD][AD]", "--family", "graphical"],
    ["score", "czech", "[AB][BC][AC]", "--family", "hierarchical", "--marginal", "laplace"],
    ["score", "heads", "l1 -- b1 -- b2 -- l2 -- l1", "--family", "gaussian"],
    ["score", "rochdale", "A ~ C + D", "--family", "regression", "--edge-penalty", "1"],
    ["compare", "rochdale", "A -- C -- G", "A -- C -- G -- A"],
    ["compare", "marks", "algebra -> vectors <- analysis", "algebra -- vectors", "--delta", "5"],
    ["compare", "czech", "[AB][BC]", "[ABC]", "--family", "decomposable"],
    ["compare", "czech", "[AB][BC]", "[AB][BC][AC]", "--family", "hierarchical"],
    ["compare", "heads", "l1 -- b1", "l1 -- b1 -- b2", "--family", "gaussian-decomposable"],
    ["compare", "growth", "growth ~ GDP60", "growth ~ GDP60 + LifeExp", "--family", "regression"],
    ["search", "titanic", "--top", "4", "--edges", "best", "--tier", "Sex,Age", "--tier", "Class"],
    ["search", "heads", "--top", "4", "--edges", "best", "--family", "gaussian-decomposable"],
    ["search", "czech", "--top", "4", "--edges", "best", "--family", "regression", "--response", "A"],
]


def searched(name):
    problem, method, options = SEARCHES[name]
    family, sample, columns, settings = PROBLEMS[problem]
    data = egviz.read_table(sample, columns=columns, numbers="measurement" if sample == "growth" else "auto")
    rescoring = {"finalists": 3} if family in ("graphical", "hierarchical", "gaussian") else {}
    choices = {"settings": egviz.ModelSettings(**settings), **options, **rescoring}
    result = egviz.search(data, method, family=family, seed=7, workers=1, **choices)
    answer = {
        "evaluated": result.evaluated,
        "ending": result.ending,
        "proven": result.proven,
        "log_evidence": result.log_evidence,
        "models": [[str(m.model), m.log_score, m.standard_error] for m in result.models[:3]],
        "path": [str(graph) for graph in result.path],
    }
    if result.log_evidence is not None:
        answer["probabilities"] = [m.probability for m in result.models[:3]]
    if result.edges and (method == "mc3" or "edges" in options):
        table = result.edges.to_pandas().iloc[:, :5].round(8).itertuples(index=False)
        answer["edges"] = {f"{a} {b}": shares for a, b, *shares in table if shares[0] > 1e-6}
        answer["basis"] = result.edges.basis
    return answer


def printed(arguments):
    with redirect_stdout(io.StringIO()) as out:
        main([*arguments, "--json"])
    # What depends on the clock, on wording or on the reader is tested elsewhere.
    left_out = ("seconds", "summary", "reading", "variables", "probability_note", "edges_note")
    return {name: value for name, value in json.loads(out.getvalue()).items() if name not in left_out}


CASES = {name: (searched, name) for name in SEARCHES} | {" ".join(c): (printed, c) for c in COMMANDS}

if __name__ == "__main__":
    known = json.loads(ANSWERS.read_text("utf-8")) if ANSWERS.exists() else {}
    entries = (
        f"{json.dumps(name)}: {json.dumps(known.get(name) or answer(case))}"
        for name, (answer, case) in CASES.items()
    )
    ANSWERS.write_text("{\n" + ",\n".join(entries) + "\n}\n", "utf-8")
