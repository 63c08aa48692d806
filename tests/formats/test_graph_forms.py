"""Graphs as other tools write them."""

import gzip

import networkx as nx
import pytest

from egviz import EgvizError, essential_graph, parse_graph, violations
from egviz.formats import files
from egviz.formats.graphs.files import (
    FORMATS,
    exported,
    graph_argument,
    graph_text,
    parse_graph_file,
    read_graph,
    write_graph,
)

MIXED = parse_graph("a -- b; b -> c; d -> c; e")
NUMBERED = MIXED.renamed({name: f"X{k}" for k, name in enumerate("abcde", 1)})
ROWS = ["0 1 0 0 0", "1 0 1 0 0", "0 0 0 0 0", "0 0 1 0 0", "0 0 0 0 0"]
ENDPOINTS = ["0 -1 0 0 0", "-1 0 -1 0 0", "0 1 0 1 0", "0 0 -1 0 0", "0 0 0 0 0"]


def labelled(header, labels, gap=",", rows=ROWS):
    return "\n".join([header, *(gap.join([a, *row.split()]) for a, row in zip(labels, rows, strict=True))])


def graphml(body, default="directed"):
    keys = '<key id="k" attr.name="name"/><key id="t" attr.name="kind"/>'
    return f'<graphml>{keys}<graph edgedefault="{default}">{body}</graph></graphml>'


def yed(edges, labels="abcde"):
    """Each edge is its two ends, the shapes drawn at them, and the style of its stroke."""
    nodes = (
        f'<node id="n{k}"><data key="g"><y:ShapeNode><y:NodeLabel/><y:NodeLabel>{label}</y:NodeLabel>'
        "</y:ShapeNode></data></node>"
        for k, label in enumerate(labels)
    )
    drawn = (
        f'<edge source="n{a}" target="n{b}"><data key="h"><y:ArcEdge><y:LineStyle type="{stroke}"/>'
        f'<y:Arrows source="{at_a}" target="{at_b}"/></y:ArcEdge></data></edge>'
        for a, b, at_a, at_b, stroke in edges
    )
    return graphml("".join([*nodes, *drawn])).replace("<graphml>", '<graphml xmlns:y="urn:y">')


def gml(edges, creator="", key="label"):
    nodes = "".join(f'node [ id {k} {key} "{name}" ]\n' for k, name in enumerate("abcde"))
    return f"{creator}graph\n[\ndirected 1\n{nodes}" + "".join(f"edge [ {edge} ]\n" for edge in edges) + "]"


FORMS = {
    "graphml from yed": yed(
        [
            (0, 1, "none", "none", "line"),
            (1, 2, "none", "delta", "dashed"),
            (2, 3, "standard", "none", "line"),
        ]
    ),
    "graphml with a default kind": graphml(
        "".join(f'<node id="{name}"/>' for name in "abcde")
        + '<edge source="a" target="b"/>'
        + "".join(f'<edge source="{a}" target="c"><data key="t">arrow</data></edge>' for a in "bd")
    ).replace('"kind"/>', '"kind" for="edge"><default>line</default></key>'),
    "gml from networkx": "\n".join(nx.generate_gml(MIXED.to_networkx())),
    "gml from igraph": gml(
        [f"source {a} target {b}" for a, b in ("01", "10", "12", "32")],
        'Creator "igraph"\nVersion 1\n',
        "name",
    ),
    "gml from yed": gml(
        [
            'source 0 target 1 graphics [ fill "#000000" ]',
            'source 1 target 2 graphics [ targetArrow "standard" ]',
            'source 2 target 3 graphics [ sourceArrow "delta" ]',
        ],
        'Creator\t"yFiles"\nVersion\t"2.18"\n',
    ),
    "dot from igraph": "digraph {\n"
    + "".join(f"  {k} [\n    name={name}\n  ];\n" for k, name in enumerate("abcde"))
    + "  0 -> 1 [dir=none];\n  1 -> 2;\n  3 -> 2;\n}",
    "dot with a subgraph opened again": "digraph { subgraph s { b; edge [dir=none] } subgraph s { d } -> c;"
    "subgraph t { edge [dir=none] } subgraph t { a -> b } e; gap [style=invis]; gap -> e [style=invis] }",
    "arcs from dagitty": '"","v","w","e","x","y"\n"1","a","b","--",NA,NA\n"2","b","c","->",0.5,1\n'
    '"3","d","c","->",NA,NA\n"4","e","","--",NA,NA',
    "dagitty": 'https://example.org/#\npdag {\nbb="0,0,1,1"\na [exposure,pos="1,2"]\ne\na -- b -> c <- d\n}',
    "dagitty without a header": "a -- b\n{b d} -> c; e",
    "tetrad": "Graph Nodes:\na;b;c;d;(e)\n\nGraph Edges:\n1. a --- b\n2. b --> c dd nl\n3. c <-- d [0.9]\n\n"
    "Graph Attributes:\nScore: 1\n\nOther edges:\n1. a --> e\n",
    "tetrad with commas": "A title\nGraph Nodes:\n\na,b, c,d,e\n\n"
    "Graph Edges:\n\n1. a --- b\n2. b --> c\n3. d --> c",
    "arcs": '"","from","to"\n"1","a","b"\n"2","b","a"\n"3","b","c"\n"4","d","c"\n"5","e",""',
    "arcs with kinds": "My arcs\n\nSource;Target;Kind;\na;b;line;\nb;c;arrow;\nd;c;arrow;\ne;;;",
    "arcs as R prints them": '     from to \n[1,] "a"  "b"\n[2,] "b"  "a"\n'
    '[3,] "b"  "c"\n[4,] "d" "c"\n[5,] "e" ""',
    "arcs without a header": "a\tb\nb\ta\nb\tc\nd\tc\ne",
    "dot from bnlearn": 'digraph {\n "e" ;\n edge [dir=none] "a" -> "b" ;\n'
    ' edge [dir=forward] "b" -> "c" ;\n d -> c }',
    "dot from tetrad": 'digraph g { e; "a" -> "b" [arrowtail=none, arrowhead=none];\n'
    "b -> c [arrowtail=none, arrowhead=normal]; d -> c [arrowtail=none, arrowhead=normal]; }",
    "dot from causal-learn": 'digraph "" { dpi=200; 0 [label=a]; 1 [label=b];'
    "2 [label=c]; 3 [label=d]; 4 [label=e];"
    "0 -> 1 [arrowhead=none, arrowtail=none, dir=both]; 1 -> 2 [arrowhead=normal, arrowtail=none, dir=both];"
    "2 -> 3 [arrowhead=none, arrowtail=normal, dir=both]; }",
    "dot with subgraphs": "/* x -> y */ strict DiGraph { node [shape=box] "
    "subgraph cluster_0 { edge [dir=none] a -> b }"
    '\n{ b, d } -> c:n // a -> e\n e [label=<<b>E</b>>]; e -> a [style=invis]; "" + "e" }',
    "undirected dot": "graph { a -- b; b -- c [dir=forward]; c -- d [dir=back]; e }",
    "matrix": labelled(",a,b,c,d,e", "abcde"),
    "matrix with a corner": labelled("node\ta\tb\tc\td\te", "abcde", "\t"),
    "matrix from write.table": labelled('"a" "b" "c" "d" "e"', "abcde", " "),
    "matrix with numbered rows": labelled('"","a","b","c","d","e"', "12345")
    .replace(",0", ",FALSE")
    .replace(",1", ",TRUE"),
    "matrix with named rows": labelled(",V1,V2,V3,V4,V5", "abcde"),
    "matrix with rows in another order": labelled(",a,b,c,d,e", "edcba", rows=ROWS[::-1]),
    "matrix with a header only": "a b c d e\n" + "\n".join(ROWS),
    "matrix with row names only": labelled("", "abcde"),
    "matrix with blanks": ",a,b,c,d,e\na,,1\nb,1,,1\nc\nd,,,1\ne",
    "matrix from a spreadsheet": labelled("Title\n\n;a;b;c;d;e;", "abcde", ";").replace(";1", "; 1,0")
    + "\n\nA note",
    "causal-learn matrix": labelled(",a,b,c,d,e", "abcde", rows=ENDPOINTS),
    "mixed graphml": graphml(
        "".join(f'<node id="{name}"/>' for name in "abcde")
        + '<edge source="a" target="b" directed="false"/>'
        + '<edge source="b" target="c"/><edge source="d" target="c"/>'
    ),
    "graphml from igraph": graphml(
        "".join(f'<node id="n{k}"><data key="k">{name}</data></node>' for k, name in enumerate("abcde"))
        + "".join(f'<edge source="n{a}" target="n{b}"/>' for a, b in ("01", "10", "12", "32"))
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph_however_it_is_saved(form):
    text = FORMS[form]
    saved = [
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(text.encode()),
    ]
    for content in (text, f"```text\n{text}\n```\n", *saved):
        assert parse_graph_file(content).graph == MIXED


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(ROWS),
        "\n".join(" ".join(f"{float(x):.18e}" for x in row.split()) for row in ENDPOINTS),
        "[" + "\n ".join(f"[{row}]" for row in ENDPOINTS) + "]",
        str([[int(x) for x in row.split()] for row in ROWS]),
        labelled("     [,1] [,2] [,3] [,4] [,5]", [f"[{k},]" for k in range(1, 6)], "    "),
    ],
)
def test_an_unlabelled_matrix_numbers_its_vertices(text):
    assert parse_graph_file(text).graph == NUMBERED


def test_names_are_not_split_by_how_accents_are_stored_nor_changed_by_r():
    assert parse_graph_file("âge -> b; a\u0302ge -> c").graph.nodes == ("âge", "b", "c")
    assert parse_graph_file(",social.class,X2nd\nsocial-class,0,1\n2nd,0,0").graph.arrows == {
        ("social-class", "2nd")
    }


def test_a_matrix_states_its_reading_and_can_be_flipped():
    usual, flipped = (parse_graph_file(FORMS["matrix"], transposed=flip) for flip in (False, True))
    assert "row → column" in usual.reading and "pcalg" in usual.reading
    assert "column → row" in flipped.reading
    assert flipped.graph == parse_graph("a -- b; c -> b; c -> d; e")


def test_each_matrix_convention_is_written_as_its_tool_expects():
    graph = parse_graph("a -> b")
    assert graph_text(graph, "matrix").splitlines()[1:] == ['"a",0,1', '"b",0,0']
    assert graph_text(graph, "pcalg").splitlines()[1:] == ['"a",0,0', '"b",1,0']
    assert graph_text(graph, "causal-learn").splitlines()[1:] == ['"a",0,-1', '"b",1,0']


@pytest.mark.parametrize("text", ["[A][B|A][C|A:B]", '[1] "[A][B|A][C|A:B]"', "[C|B:A]\n [A] [B|A]\n"])
def test_a_model_string_is_a_dag_and_stays_one(text):
    assert parse_graph_file(text).graph == parse_graph("A -> B -> C; A -> C")


def test_a_model_string_holds_one_dag_of_the_class():
    graph = parse_graph("a -- b; b -> c; d -> c")
    dag = parse_graph_file(graph_text(graph, "bnlearn")).graph
    assert not dag.lines and essential_graph(dag) == graph


@pytest.mark.parametrize(
    "text", ["dag { a -> b b -> a }", "Graph Nodes:\na;b\n\nGraph Edges:\n1. a --> b\n2. b --> a"]
)
def test_opposite_arrows_are_a_cycle(text):
    graph = parse_graph_file(text).graph
    assert graph.arrows == {("a", "b"), ("b", "a")} and not graph.lines
    assert violations(graph)[0].condition == 1


def test_networkx_reads_our_graphml():
    digraph = nx.parse_graphml(graph_text(MIXED, "graphml", {"a": (1, 2)}))
    assert nx.get_edge_attributes(digraph, "kind") == {
        ("a", "b"): "line",
        ("b", "a"): "line",
        ("b", "c"): "arrow",
        ("d", "c"): "arrow",
    }
    assert digraph.nodes["a"] == {"x": 1, "y": 2} and "e" in digraph


def test_dagitty_is_written_as_pdag_and_dot_counts_y_upwards():
    assert graph_text(MIXED, "dagitty", {"a": (1, 2)}).startswith('pdag {\na [pos="1.000,2.000"]\n')
    assert parse_graph_file('digraph { a [pos="1,2!"] }').positions == {"a": (1, -2)}


TETRAD = "Graph Nodes:\na;b\n\nGraph Edges:\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pag { a @-> b }", "circle"),
        (TETRAD + "1. a o-> b", "between a and b is a circle"),
        ("digraph { a -> b [dir=both] }", "between a and b has two heads"),
        ("digraph {\na -> b [dir=both, arrowtail=odot] }", "line 2: the edge between a and b is a circle"),
        ("0 2\n1 0", "circle"),
        ("v,w,e\na,b,@->", "line 2: the edge between a and b is a circle"),
        (yed([(0, 1, "standard", "delta", "line")]), "between a and b has two heads"),
        (yed([(0, 1, "transparent_circle", "standard", "line")]), "between a and b is a circle"),
        ("graph [ node [ id 0 ] edge [ source 0 target 1 ] ]", "GML is cut short or damaged"),
        ("one,other,mark,weight\na,b,->,1\nb,c,--,2", "line 1: expected two vertices"),
        ("a b {}\nc\n", "expected two vertices but found 'c'"),
        ("a b {}\nheavy rain c {}", "An edge list has lines such as"),
        (TETRAD + "1. a --> z", "'z' is not listed"),
        (TETRAD + "1. a --> b\n\n2. b --> a", "line 7: this edge follows a blank line"),
        ("Graph Nodes:\na;b\n", "cut short"),
        ("digraph { a -> b", "found the end"),
        ("<graphml><graph>", "cut short"),
        (graphml('<node id="a"/><edge source="a" target="z"/>'), "'z', which is not a vertex"),
        ('<!DOCTYPE g [<!ENTITY a "aa">]><graphml>&a;</graphml>', "entities"),
        ("[A|B][B|A]", "cycle"),
        ("[A][B|Z]", "no bracket for the parent 'Z'"),
        ("0 0.37\n0 0", "'0.37' between X1 and X2"),
        ("1 1\n0 0", "joins X1 to itself"),
        (",a,a\na,0,1\na,0,0", "names 'a' twice"),
        (",a,b,c\na,0,1,0\nb,0,0\nc,0,0,0", "line 3: the row has 2 entries, not 3"),
        (",a,b,c\na,0,1,0\nb,0,0,1", "cut short"),
        ("age,sex,job\n" + "old,male,none\n" * 9, "10 rows of 3 cells"),
        (",age,sex\nage,0,1\nsxe,0,0", "row is named 'sxe' but its column 'sex'"),
        ("from,to\nage,sex\nSex,job", "'sex' and 'Sex' are one vertex or two"),
        ("from,to,strength,direction\na,b,0.1,0.5", "strengths"),
        ("[('a', 'b', 'c')]", "only pairs"),
        ("/knowledge\naddtemporal\n", "knowledge, not a graph"),
        (" \n", "empty"),
        (gzip.compress(b"a -> b", mtime=0)[:-6], "cut short"),
    ],
)
def test_a_refusal_names_its_cause(text, message):
    with pytest.raises(EgvizError, match=message):
        parse_graph_file(text)


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: "digraph " + "{" * 5000, "limit of 50"),
        (lambda: "digraph { {%s} -> {%s} }" % ((" ".join(map(str, range(800))),) * 2), "500,000 edges"),
        (lambda: "".join(f"[v{k}]" for k in range(50_001)), "limit is 50,000"),
        (lambda: ("0 " * 2002 + "\n") * 2002, "limit of 2,000 vertices"),
        (lambda: "a;" * 5_000_001, "limit of 10 MB"),
        (lambda: gzip.compress(bytes(files.MAX_TEXT_BYTES + 1), 1), "decompressed file .* limit of 50 MB"),
    ],
)
def test_input_past_a_limit_is_refused_by_the_limit(make, limit):
    with pytest.raises(EgvizError, match=limit):
        parse_graph_file(make())


def test_an_argument_is_a_file_or_the_text_itself(tmp_path):
    write_graph(MIXED, tmp_path / "g.dot")
    assert graph_argument(str(tmp_path / "g.dot")).graph == read_graph(tmp_path / "g.dot") == MIXED
    assert graph_argument(str(MIXED) + " " * 5000).graph == MIXED
    assert graph_argument("").graph.nodes == ()
    with pytest.raises(EgvizError, match=r"Cannot read missing\.txt"):
        graph_argument("missing.txt")
    with pytest.raises(EgvizError, match="tells no format"):
        write_graph(MIXED, tmp_path / "g.png")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("from,to,type\na,b,<-\nb,c,->", "b -> a; b -> c"),
        ("from,to,directed\na,b,FALSE\nb,c,TRUE", "a -- b; b -> c"),
        ("from,edge,to\na,---,b\nb,-->,c", "a -- b; b -> c"),
        ("Node 1,Interaction,Node 2\na,<--,b\nb,---,c", "b -> a; b -- c"),
        ("Var1,Var2\na,b\nb,c", "a -> b -> c"),
        ("V1,V2\nV3,V4", "V1 -> V2; V3 -> V4"),
        ("[('a', 'b'), (\"b\", 'c d')]", 'a -> b -> "c d"'),
        ("OutEdgeView([(1, 2), (2, 1), (2, 3)])", "1 -- 2 -> 3"),
    ],
)
def test_an_arc_list_keeps_each_edges_kind_and_gains_no_vertex(text, expected):
    assert parse_graph_file(text).graph == parse_graph(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n".join(nx.generate_edgelist(MIXED.to_networkx())), "a -- b; b -> c <- d"),
        ("# by hand\nmy age,job,{'weight': 2, 'w': 3}\njob,pay,{}", '"my age" -> job -> pay'),
        ("note,e,w,v\nx,->,b,a\ny,--,c,b", "a -> b -- c"),
        ("0 1\n2 1\n3 1", "{0 2 3} -> 1"),
        ("# arcs\na b\nb c", "a -> b -> c"),
        ("a b 0.5\nb c -2\nc d 1e-3", "a -> b -> c -> d"),
        ("from,to,weight\n3,1,0.4\n1,2,1", "3 -> 1 -> 2"),
        ("from,to,x\n0,1,0\n0,0,1\n0,0,0", "from -> to -> x"),
        ("\n".join(nx.generate_gml(nx.Graph([("âge", "年齢")]))), "âge -- 年齢"),
        (
            'digraph { 1 [label="first\\njob\\l"]; 2 [label=<net<br/>pay>]; 1 -> 2 -> 3 }',
            '"first job" -> "net pay" -> 3',
        ),
        ('digraph { node [label="item \\N"]; 1 -> 2 }', '"item 1" -> "item 2"'),
        ("digraph { 1 [label=x]; 2 [label=x]; 1 -> 2 }", "1 -> 2"),
        (yed([(0, 1, "none", "standard", "line")], ["first\njob", "pay"]), '"first job" -> pay'),
        (
            "Graph Nodes:\nnet pay;net;[in study]\n\nGraph Edges:\n1. net pay --> in study dd\n"
            "2. net --> net pay",
            'net -> "net pay" -> "in study"',
        ),
        ("Graph Nodes:\na b c\n\nGraph Edges:\n1. a --> b", "a -> b; c"),
    ],
)
def test_names_are_those_that_the_other_program_shows(text, expected):
    assert parse_graph_file(text).graph == parse_graph(expected)


@pytest.mark.parametrize(
    "text",
    [
        "dag { a <-> b; b -> c }",
        "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a <-> b\n2. b --> c",
        "a b c\n0 1 0\n1 0 -1\n0 1 0",
        "from,to,type\na,b,bidirected\nb,c,directed",
        "digraph { a -> b [dir=both, style=dashed]; b -> c }",
        "digraph { a -> b [dir=both, arrowtail=normal, arrowhead=normal]; b -> c }",
        yed([(0, 1, "standard", "standard", "dashed"), (1, 2, "none", "standard", "line")], "abc"),
    ],
)
def test_a_bidirected_edge_is_an_unobserved_cause_and_the_reading_says_so(text):
    found = parse_graph_file(text)
    assert found.graph == parse_graph("a <- U1 -> b -> c") and found.graph.roles.unobserved == ("U1",)
    assert "unobserved common cause: a ↔ b" in found.reading


def test_other_programs_marks_are_roles():
    for text in (
        "Graph Nodes:\n(u);a\n\nGraph Edges:\n1. u --> a",
        'digraph { a; node [observed="no"]; u -> a }',
        'graph[directed 1 node[id "u" observed "no"] node[id "a" role "cook"] edge[source "u" target "a"]]',
    ):
        assert parse_graph_file(text).graph.roles == ((), (), ("u",))


@pytest.mark.parametrize("format", FORMATS)
def test_a_role_comes_back_or_its_loss_is_told(format):
    graph = parse_graph("x [exposure]; y [outcome]; u [latent]; x <- u -> y; x -> y")
    text, losses = exported(graph, format)
    back = parse_graph_file(text).graph
    assert back == graph
    for role, (name,) in graph.roles._asdict().items():
        assert (back.roles.of(name) == role) != (f"{name} as {role}" in losses)
    assert bool(back.roles.unobserved) == (format in ("dagitty", "tetrad", "dot", "graphml"))
    if not back.roles.unobserved:
        with pytest.warns(UserWarning, match="cannot mark .* u as unobserved"):
            graph_text(graph, format)


def test_a_matrix_for_pcalg_is_known_by_its_corner_or_its_name(tmp_path):
    write_graph(MIXED, tmp_path / "renamed.csv", "pcalg")
    assert (
        read_graph(tmp_path / "renamed.csv") == read_graph(tmp_path / "renamed.csv", transposed=True) == MIXED
    )
    (path := tmp_path / "g.pcalg (2).csv").write_text(",a,b\na,0,0\nb,1,0")
    assert read_graph(path) == graph_argument(str(path)).graph == parse_graph("a -> b")
    assert read_graph(path, transposed=False) == parse_graph("b -> a")


def test_only_a_triangular_matrix_is_said_to_be_so():
    assert "triangular" in parse_graph_file("0 0 1\n0 0 1\n0 0 0").reading
    assert "triangular" not in parse_graph_file(FORMS["matrix"]).reading
