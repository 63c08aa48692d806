"""Random use of one browser's work: no state is lost or changes its numbers, and saving changes nothing."""

from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from egviz import EgvizError, Knowledge, make_space
from egviz.ui.sessions import Sessions
from egviz.workspace.dataset import Bundled, load
from egviz.workspace.edits import apply_edit
from egviz.workspace.file import parse_workspace, workspace_bytes
from egviz.workspace.history import DRAWABLE
from egviz.workspace.link import parse_token, share_token
from egviz.workspace.opening import open_file
from egviz.workspace.steps import estimate_of, last_change, model_text
from egviz.workspace.switching import latest_reading, with_data
from tests.workspace.examples import searched

PICK = st.integers(0, 999)
FILES = [
    b"A,B,C\n" + b"u,u,v\nv,u,u\nv,v,u\nu,v,v\n" * 3,
    b"A,B,C\n" + b"u,u,u\nv,u,u\nv,v,v\n" * 4,
    b"a,b,c\n" + b"".join(b"%d.5,%d.25,%d.1\n" % (k, k * k % 11, k * 7 % 13) for k in range(20)),
    b"A -> B <- C",
    b'broken,"',
]


def state(step):
    """All that the user would call the state, with its score."""
    score = None
    with suppress(EgvizError):
        score = estimate_of(step).value
    return step.model, step.dataset, step.chosen, score


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.seen = TemporaryDirectory(), {}
        self.start()

    def start(self):
        self.server = Sessions(Path(self.folder.name))
        self.session = self.server.arrive(self.server.browser("mine"))

    def teardown(self):
        self.folder.cleanup()

    @property
    def now(self):
        return self.session.workspace

    @rule(
        action=st.sampled_from(
            ["line", "line", "arrow", "flip", "delete", "vertex", "clear", "tidy", "undo", "undo", "redo"]
        ),
        picks=st.lists(PICK, min_size=1, max_size=2),
    )
    def edit(self, action, picks):
        names = [nodes[k % len(nodes)] for k in picks if (nodes := self.now.graph.nodes)]
        self.session.update(lambda now: apply_edit(now, {"action": action, "names": names}))

    @rule(k=PICK)
    def jump(self, k):
        self.session.update(lambda now: now.jump(k % len(now.history.steps)))

    @rule(family=st.sampled_from(list(DRAWABLE.values())))
    def change_family(self, family):
        self.session.update(lambda now: now.in_family(family))

    @rule(content=st.sampled_from(FILES), name=st.sampled_from(["one.csv", "two.csv"]))
    def upload(self, content, name):
        self.session.update(lambda now: open_file(now, name, content).workspace)

    @rule(key=st.sampled_from(["titanic", "heads", None]))
    def pick_data(self, key):
        self.session.update(lambda now: with_data(now, key and latest_reading(now, Bundled(key))))

    @rule(k=PICK)
    def leave_out_or_restore_a_column(self, k):
        if dataset := self.now.dataset:
            choices = dataset.choices
            roles = {} if choices.roles else {dataset.names[k % len(dataset.names)]: "omit"}
            self.session.update(
                lambda now: with_data(now, load(dataset.source, choices.changed(roles=roles)))
            )

    @rule(size=st.sampled_from([1.0, 4.0]), known=st.booleans())
    def change_settings(self, size, known):
        knowledge = Knowledge(tiers=[[name] for name in self.now.graph.nodes]) if known else None
        self.session.update(
            lambda now: now.with_settings(ess=size, delta=2 + size, knowledge=knowledge or None)
        )

    @rule()
    def search(self):
        if self.now.dataset:
            self.session.update(lambda now: searched(now, "essential", "greedy"))

    @rule(link=st.booleans())
    def open_other_work(self, link):
        other = parse_token(share_token(self.now)) if link else parse_workspace(workspace_bytes(self.now))[0]
        assert other.step.model == self.now.step.model
        self.session = self.server.begin(self.session.browser, other)

    @rule()
    def restart(self):
        before = self.now
        self.server.save()
        self.start()
        assert self.now.history == before.history

    @rule()
    def save_then_open_is_the_identity(self):
        after, notes = parse_workspace(content := workspace_bytes(self.now))
        assert not notes and workspace_bytes(after) == content
        assert (after.history, after.layouts) == (self.now.history, self.now.layouts)
        assert list(map(state, after.history.steps)) == list(map(state, self.now.history.steps))

    @invariant()
    def a_step_has_the_numbers_of_its_own_data_and_settings(self):
        step = self.now.step
        last_change(self.now.history)
        if (score := state(step)[-1]) is not None:
            data = load(step.dataset.source, step.dataset.choices).data
            space = make_space(
                step.family.key, data, step.family.own(step.settings.changed(knowledge=None), data)
            )
            assert score == space.estimate(space.parse(model_text(step))).value

    @invariant()
    def every_earlier_state_can_be_reached_with_the_same_numbers(self):
        if self.session.changed:
            self.seen[self.session.token, self.now.history.at] = state(self.now.step), len(self.now.searches)
        for (token, at), (then, searches) in self.seen.items():
            there = self.server.reopen(self.session.browser, token).workspace.jump(at)
            assert state(there.step) == then and len(there.searches) >= searches


TestMachine = Machine.TestCase
TestMachine.settings = settings(
    max_examples=15,
    stateful_step_count=30,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
