import pytest

from egviz import EgvizError, parse_graph
from egviz.formats.knowledge import knowledge_text, parse_knowledge
from egviz.graphs.knowledge import Knowledge

TEXT = """/knowledge
addtemporal

1* age sex
2 job
3

forbiddirect
job pay

requiredirect
age job"""


def test_tiers_and_arrows():
    assert parse_knowledge(TEXT.replace("\n", " \r\n").encode("utf-8-sig")) == Knowledge(
        tiers=[["age", "sex"], ["job"], []],
        closed_tiers=[0],
        forbidden=[("job", "pay")],
        required=[("age", "job")],
    )


def test_a_forbidden_arrow_leaves_its_reverse_allowed():
    knowledge = parse_knowledge("/knowledge\nforbiddirect\na b")
    assert knowledge.allows(parse_graph("b -> a <- c")) and not knowledge.allows(parse_graph("a -> b <- c"))


def test_wildcards_groups_and_tiers_that_cause_only_the_next():
    text = "/knowledge\naddtemporal\n1- a\n2 b\n3 x*\nforbiddengroup\nb c\nd e"
    knowledge = parse_knowledge(text, ["a", "b", "x1", "x2"])
    assert knowledge.tiers[2] == ("x1", "x2")
    assert set(map("".join, knowledge.forbidden)) == {"ax1", "ax2", "bd", "be", "cd", "ce"}


def test_what_is_written_reads_back():
    knowledge = Knowledge(tiers=[["âge"], ["年齢", "a_b$%#}"]], closed_tiers=[1], max_parents=2)
    assert parse_knowledge(knowledge_text(knowledge)) == knowledge
    apart = parse_knowledge(knowledge_text(Knowledge(forbidden_adjacencies=[("a", "b")])))
    assert apart.forbidden == (("a", "b"), ("b", "a"))
    with pytest.raises(EgvizError, match=r"cannot hold the name 'a\*'"):
        knowledge_text(Knowledge(tiers=[["a*"]]))


def test_a_name_with_spaces_is_quoted_or_spelled_as_tetrad_does():
    knowledge = Knowledge(tiers=[["age at entry", "a, b"], ["#2"]], forbidden=[("#2", "a, b")])
    assert parse_knowledge(knowledge_text(knowledge)) == knowledge
    text = "/knowledge\naddtemporal\n1 age.at.entry “net pay”\n2 a.b"
    tiers = parse_knowledge(text, ["age at entry", "net pay", "a b", "a.b"]).tiers
    assert tiers == (("age at entry", "net pay"), ("a.b",))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 job", "job", "line 5: a tier begins with its number"),
        ("2 job", '2 "first job', "line 5: a quotation mark is never closed"),
        ("job pay", "job", "line 9: expected two names"),
        ("age job", "job age", "contradicts itself"),
        ("addtemporal", "tiers", "expected addtemporal"),
        ("/knowledge", "a -> b", "not a Tetrad knowledge file"),
    ],
)
def test_a_refusal_names_its_cause(old, new, message):
    with pytest.raises(EgvizError, match=message):
        parse_knowledge(TEXT.replace(old, new))
