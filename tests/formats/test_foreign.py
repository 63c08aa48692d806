import bz2
import gzip
import io
import json
import pickle

import networkx as nx
import numpy as np
import pytest

from egviz import EgvizError, graph_svg, graph_tikz, parse_graph, parse_graph_file
from egviz.formats.foreign import refuse_foreign
from egviz.formats.knowledge import parse_knowledge
from egviz.workspace.file import workspace_bytes
from egviz.workspace.opening import open_file
from egviz.workspace.state import Workspace
from tests.formats.test_graph_forms import FORMS

PATH = nx.path_graph("abc", nx.DiGraph)
TEXTS = {
    "Hugin NET.*BIF": '% saved today\nnet {\n node_size = (80 40);\n}\nnode a { states = ("x" "y"); }',
    "XDSL.*BIF": '<?xml version="1.0"?>\n<!-- a > b -->\n<smile version="1.0"><nodes/></smile>',
    "Netica": "// ~->[DNET-1]->~\n\nbnet ward {\nnode a { kind = NATURE; };\n};",
    "DSC": 'belief network "ward"\nnode a {\n type : discrete [ 2 ] = { "x", "y" };\n}',
    "XMLBIF": '<?xml version="1.0"?>\n<!DOCTYPE BIF [\n<!ELEMENT BIF (NETWORK)*>\n]>\n<BIF VERSION="0.3"/>',
    "UAI": "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n",
    "Pajek": "\n".join(nx.generate_pajek(PATH)),
    "LGL": "# age\njob 0.5\n# job\npay 2\n",
    "GEXF": "\n".join(nx.generate_gexf(PATH)),
    "Trivial Graph": "1 age\n2 job\n#\n1 2\n",
    "graph in JSON": json.dumps(nx.cytoscape_data(PATH)),
    "Mermaid": "```mermaid\ngraph TD\nA-->B\n```",
    "SVG": graph_svg(parse_graph("a -> b")),
    "TikZ": graph_tikz(parse_graph("a -> b")),
}


@pytest.mark.parametrize("name", TEXTS)
def test_another_format_is_refused_by_name_however_it_is_saved(name):
    text = TEXTS[name]
    for content in (text, text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode())):
        for read in (parse_graph_file, parse_knowledge):
            with pytest.raises(EgvizError, match=name):
                read(content)


def test_binary_files_and_our_own_other_files_are_named_too():
    np.save(array := io.BytesIO(), np.eye(2))
    for name, content in {
        "NumPy": array.getvalue(),
        "pickle": pickle.dumps(PATH),
        "bzip2": bz2.compress(b"a -> b"),
        "workbook": b"PK\x03\x04\x14\x00",
        "work saved by egviz": workspace_bytes(Workspace.figure_1()),
    }.items():
        with pytest.raises(EgvizError, match=name):
            parse_graph_file(content)
    with pytest.raises(EgvizError, match="graph in JSON"):
        open_file(Workspace.figure_1(), "g.json", TEXTS["graph in JSON"].encode())


def test_what_only_begins_alike_is_let_through():
    tables = [
        "net,gross\n1,2",
        "BAYES\n1\n2\n1",
        "% yes,% no\n1,2",
        "X\n2\n3",
        "dl,n\n1,2",
        "graph TD,n\na,1",
    ]
    for text in (*tables, *FORMS.values(), workspace_bytes(Workspace.figure_1())):
        assert refuse_foreign(text) is None
