"""What may leave the user's hands. A link, a report, a script and LaTeX are all made from `on_show`."""

from collections.abc import Container
from dataclasses import replace
from functools import reduce
from itertools import count

from egviz.errors import counted, listing
from egviz.formats.tables.choices import Choices
from egviz.workspace.choosing import for_columns, with_name
from egviz.workspace.dataset import Dataset, Simulation, Source, load
from egviz.workspace.history import History, Step, restricted
from egviz.workspace.state import Workspace, setting_words


def on_show(now: Workspace) -> Workspace:
    """The steps that led here on the present data, and the searches that hold for it.

    Nothing is left of other data, of undone steps, or of columns that are left out.
    """
    names = {*now.graph.nodes, *(now.dataset.names if now.dataset else ())}
    steps: list[Step] = []
    last, layouts = None, dict[int, int]()
    for k in now.history.leading_to(now.history.at):
        step = now.history.steps[k]
        if step.dataset == now.dataset and names.issuperset(step.graph.nodes):
            chosen, layout = restricted(step.settings, names), layouts.setdefault(step.layout, len(layouts))
            # A label tells how a step came from the one before, which may not be on show.
            if step.parent != last or chosen != step.settings:
                step = replace(step, label="Resume" if steps else "Start", kind=None, private="")
            if not now.dataset or step.private != now.dataset.title:
                step = step.discreet()
            steps.append(replace(step, chosen=chosen, layout=layout))
            last = k
    drawn = {name for step in steps for name in step.graph.nodes}
    return Workspace(
        History.along(steps),
        tuple({name: at for name, at in now.layouts[k].items() if name in drawn} for k in layouts),
        tuple(kept for kept in now.searches if kept.holds(now.dataset, now.settings)),
        now.selection,
        questions={now.step.origin: now.asked},
    )


def contents(shown: Workspace) -> list[str]:
    """What is on show, in words, for the user to read before it goes out."""
    steps, settings = shown.history.steps, shown.settings
    names = list(dict.fromkeys(name for step in reversed(steps) for name in step.graph.nodes))
    said = [f"{counted(len(steps), 'step')}, on {listing(names, 30) or 'no vertices'}."]
    if (asked := shown.asked).target:
        values = listing((f"{name} = {value}" for name, value in (*asked.given, *asked.do)), 30)
        said.append(f"A prediction of {asked.target}{', with ' * bool(values)}{values}.")
    if asked.rival:
        said.append(f"A graph to compare with, on {listing(asked.rival.nodes, 30) or 'no vertices'}.")
    return said + [f"{setting_words(name, settings)}." for name in settings]


def veiled(dataset: Dataset) -> Dataset:
    """The same rows. A simulation needs the variables that are left out, but not their names."""
    if dataset.own or not dataset.left_out:
        return dataset
    choices, used = dataset.choices.by_heading(), tuple(map(dataset.heading, dataset.names))
    if not isinstance(source := dataset.source, Simulation):
        return load(source, reduce(_unnamed, sorted(dataset.left_out), choices)) if choices.names else dataset
    free = (name for k in count(1) if (name := f"left out {k}") not in source.graph.nodes)
    graph = source.graph.renamed({name: next(free) for name in source.graph.nodes if name not in used})
    choices = for_columns(choices, {name: name for name in used})
    return load(replace(source, graph=graph), choices.changed(columns=used))


def _unnamed(choices: Choices, name: str) -> Choices:
    return with_name(choices, name, "")


def without_uploads(now: Workspace, public: Container[Source] = ()) -> Workspace:
    """The drawings alone, wherever the data is a file that is not `public`."""

    def private(dataset: Dataset | None) -> bool:
        return dataset is not None and dataset.own and dataset.source not in public

    def bare(step: Step) -> Step:
        if private(step.dataset):
            step = replace(step, dataset=None, chosen=restricted(step.chosen, step.graph.nodes))
        return step.discreet()

    history = replace(now.history, steps=tuple(map(bare, now.history.steps)))
    searches = tuple(kept for kept in now.searches if not private(kept.dataset))
    # Evidence names levels of the data.
    origins = {step.origin for step in history.steps if step.dataset} | {None}
    questions = {origin: asked for origin, asked in now.questions.items() if origin in origins}
    return replace(now, history=history, searches=searches, shelved={}, questions=questions)
