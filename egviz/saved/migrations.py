"""From each format to the next. Each step takes and gives plain values, with every default written out."""

import math
import re
from typing import Any

from egviz.saved import format1, format2

Plain = dict[str, Any]
_NAMES_A_SOURCE = re.compile(r"(?:No edges, on|The variables of|Open) (.*)", re.DOTALL)
_MOSS = "restarts", "c_prime", "q"
_OWN_OPTIONS: Plain = {"auto": _MOSS, "moss": _MOSS, "sss": ("restarts", "temperature", "iterations")}
_OWN_OPTIONS |= {"exact": (), "ges": ("restarts",), "greedy": ("restarts",), "mc3": ("iterations",)}
_AS_READ_BEFORE: Plain = {"infer_order": False, "where": (), "scale": "none", "scales": {}, "missing_in": {}}
_AS_READ_BEFORE |= {"plain": True, "names": {}, "missing_codes": "ask", "encoding": None, "transposed": None}


def upgraded(saved: format1.Workspace | format1.Link) -> Plain:
    """A workspace or a link in format 2."""
    plain = saved.model_dump()
    for holder in plain["drawing"], *plain.get("searches", ()):
        holder["settings"]["score"] = format2.BY_BINS
    data = (0 if saved.data else None) if isinstance(saved, format1.Link) else plain.pop("current")
    plain["drawing"] = _drawing(plain["drawing"], data)
    if isinstance(saved, format1.Link):
        readings = [plain["data"]]
    else:
        readings = [data[part] for data in plain["data"] for part in ("recipe", "as_read")]
    for reading in filter(None, readings):
        reading["choices"] |= _AS_READ_BEFORE
    for file in (
        *plain.get("files", ()),
        *(each["file"] for each in readings if each and "source" not in each),
    ):
        file["sha256"] = None
    for search in plain.get("searches", ()):
        search["record"] = upgraded_search(search["record"])
    return plain | {"version": 2} if "version" in plain else plain


def _drawing(old: Plain, data: int | None) -> Plain:
    """Format 1 scored every step on the one data set, under the one set of settings."""
    for k, step in enumerate(steps := old["steps"]):
        named = step["kind"] is None and _NAMES_A_SOURCE.fullmatch(step["label"])
        step |= {"private": named[1] if named else "", "parent": k - 1 if k else None}
        step |= {"family": None, "data": data, "settings": 0, "layout": 0}
    return {
        "steps": steps,
        "at": min(max(old["at"], 0), len(steps) - 1),
        "tip": len(steps) - 1,
        "layouts": [old["positions"]],
        "settings": [old["settings"]],
        "selection": old["selection"],
    }


def upgraded_search(record: Any) -> Any:
    """A search record in format 2. Format 1 has no version."""
    if not isinstance(record, dict) or "version" in record:
        return record
    plain = format1.Search.model_validate(record).model_dump()
    family, settings, models, edges, draws = map(
        plain.__getitem__, ("family", "settings", "models", "edges", "draws")
    )
    settings["score"] = format2.BY_BINS
    if settings["knowledge"] and family != "essential":
        settings["knowledge"]["max_parents"] = None
    if family == "gaussian-decomposable":  # which ignored this
        settings["marginal"] = "best"
    for options in plain["options"], plain["replay_options"]:
        own = ("restarts",) if (family, options["method"]) == ("essential", "auto") else None
        for name in {*_MOSS, "temperature", "iterations"} - {
            *(own or _OWN_OPTIONS.get(options["method"], ()))
        }:
            del options[name]
        options["part_models"] = options.pop("shares")
    bootstrap = edges is not None and edges["basis"] == "bootstrap"
    if edges:
        edges["edges"] = [
            (a, b, None, *parts, p) if bootstrap else (a, b, p, *parts, None)
            for a, b, p, *parts in edges["edges"]
        ]
    # An enumeration kept only its best models, so they alone can stand for it in an average.
    total = sum(draws.values()) or 1
    weights = {text: times / total for text, times in draws.items()} or {
        m["model"]: m["probability"] for m in models
    }
    return {name: value for name, value in plain.items() if name != "draws"} | {
        "version": 2,
        "scoring": None,
        "exact": all(model["standard_error"] == 0 for model in models) and not plain["rescored"],
        "models": [_model(model, models[0], plain["log_evidence"] is not None) for model in models],
        "weights": weights if edges and not bootstrap else {},
        "edges": None if bootstrap else edges,
        "bootstrap": edges if bootstrap else None,
    }


def _model(model: Plain, best: Plain, enumerated: bool) -> tuple[Any, ...]:
    value, errors = model["log_marginal_likelihood"], (model["standard_error"], best["standard_error"])
    error = 0.0 if model is best else None if None in errors else math.hypot(*errors)
    against = value - best["log_marginal_likelihood"], error
    return (
        model["model"],
        model["log_score"],
        (value, errors[0], ""),
        against,
        model["probability"] if enumerated else None,
    )
