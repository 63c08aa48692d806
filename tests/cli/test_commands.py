"""The command line, run in this process except where a signal or start-up is the point."""

import io
import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import egviz
from egviz.cli import launch, main
from egviz.families.family import FAMILIES, SETTINGS, every_option

SURVEY = "id;job;age;[bold]x[/bold]\n" + "".join(
    f"{k};{('farm', 'shop', 'Mill', 'NA')[k % 4]};{20 + 3 * k},5;{(1, 2, -9)[k % 3]}\n" for k in range(24)
)
REAL = "--missing-codes", "real"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "survey.csv").write_text(SURVEY)

    def command(*arguments, status=0):
        found = main(arguments)
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed

    return command


@pytest.fixture
def record(run):
    return lambda *arguments, **expected: json.loads(run(*arguments, "--json", **expected).out)


def test_names_codes_encodings_and_transposition(run, record, tmp_path):
    rows = ["płeć," + "k,m," * 5 + "k", "pay,2.5,999,999,999," + ",".join(f"{k}.5" for k in range(7))]
    (tmp_path / "across.csv").write_bytes("\n".join(rows).encode("cp1250"))
    assert "--sideways" in run("read", "across.csv", status=2).err
    how = ["--sideways", "--encoding", "cp1250", "--missing-codes", "missing", "--rename", "płeć=sex"]
    found = record("read", "across.csv", *how, "--bins", "pay=cuts:2,5 4,5")["reading"]
    assert (found["columns"][0]["name"], found["gaps"]) == ("sex", {"pay": 3})
    assert found["columns"][1]["levels"] == ["≤ 2.5", "(2.5, 4.5]", "> 4.5"]
    assert "płeć" in run("read", "across.csv", *how).out


def test_check_explains_and_exits_1(run, record):
    good = record("check", "a -> c <- b; c -> d; e -- f")
    assert good["essential"] and good["violations"] == []
    assert (good["arrows"], good["lines"]) == ([["a", "c"], ["c", "d"], ["b", "c"]], [["e", "f"]])
    bad = record("check", "a -> b", status=1)
    assert [(v["condition"], v["witness"]) for v in bad["violations"]] == [(4, ["a", "b"])]
    assert bad["completion"] == "a -- b"
    assert "a → b – c is a flag" in run("check", "a -> b -- c", status=1).out


def test_score_equals_the_library_and_states_what_was_read(run, record, tmp_path):
    expected = egviz.BDeu(egviz.read_table("rochdale"), ess=2)(egviz.parse_graph("A -- B -- C"))
    (tmp_path / "g.dot").write_text("graph { A -- B -- C }")
    for model, family in [
        ("A -- B -- C", "essential"),
        ("A -> B -> C", "essential"),
        ("g.dot", "essential"),
        ("g.dot", "decomposable"),
        ("[AB][BC]", "hierarchical"),
    ]:
        found = record("score", "rochdale", model, "--ess", "2", "--family", family)
        assert found["log_marginal_likelihood"] == pytest.approx(expected)
        assert (found["rows"], found["variables"]) == (665, list("ABCDEFGH"))
    assert "665 rows used" in run("score", "rochdale", "", "--json").err
    assert "--ess does not apply to this data" in run("score", "marks", "", "--ess", "2", status=2).err


def test_a_formula_names_its_response(record):
    arguments = "score", "marks", "algebra ~ vectors", "--family", "regression"
    assert record(*arguments) == record(*arguments, "--response", "algebra")


@pytest.mark.parametrize(
    ("data", "family", "g", "h", "tests"),
    [
        ("czech", "essential", "A -- B -- C -- A", "A -- B -- C", [("A", "C", ["B"])]),
        ("czech", "decomposable", "[ABC]", "[AB][BC]", [("A", "C", ["B"])]),
        ("czech", "essential", "A -- B", "A -- B", []),
        ("heads", "gaussian", "l1 -- b1 -- l2", "l1 -- b1; l2", [("b1", "l2", [])]),
        ("heads", "gaussian-decomposable", "l1 -- b1", "", [("l1", "b1", [])]),
    ],
)
def test_compare_is_the_difference_of_scores_and_the_sum_of_its_tests(record, data, family, g, h, tests):
    found = record("compare", data, g, h, "--family", family)
    of_g, of_h = (record("score", data, x, "--family", family)["log_marginal_likelihood"] for x in (g, h))
    assert found["log_bayes_factor"] == pytest.approx(of_h - of_g)
    assert [({t["a"], t["b"]}, t["given"]) for t in found["tests"]] == [
        ({a, b}, given) for a, b, given in tests
    ]
    assert sum(test["log_bayes_factor"] for test in found["tests"]) == pytest.approx(of_h - of_g)


def test_compare_in_words(run):
    words = run("compare", "rochdale", "A -- C -- G", "A -- C -- G -- A").out
    assert "The data favour H: very strong evidence" in words
    assert "H drops A ⫫ G | C" in words and "on 2 df" in words


@pytest.mark.parametrize("family", FAMILIES)
def test_search_in_every_family(record, family):
    data = ["heads"] if "gaussian" in family else ["titanic", "--columns", "Sex,Age,Survived"]
    options = [*data, "--family", family, *["--response", "Survived"] * (family == "regression")]
    approximate = family in ("graphical", "hierarchical", "gaussian")
    found = record("search", *options, "--workers", "1", *["--finalists", "1"] * approximate)
    best = found["models"][0]
    again = record("score", *options, best["model"])
    assert best["log_marginal_likelihood"] == pytest.approx(again["log_marginal_likelihood"], abs=0.3)
    assert 0 < sum(model["probability"] for model in found["models"]) <= 1 + 1e-9
    assert found["edges"][0]["probability"] > 0.9
    assert {found["edges"][0]["a"], found["edges"][0]["b"]} <= set(found["variables"])
    assert found["edges_basis"] in ("enumeration", "chains") and "osterior" in found["edges_note"]


def test_a_prior_that_ranks_the_models_has_its_column(run):
    assert "log prior odds" in run("search", "czech", "--edge-penalty", "2").out
    assert "log prior odds" not in run("search", "czech").out


def test_a_budget_and_a_seed_repeat_a_search(record):
    arguments = "search", "czech", "--method", "sss", "--max-models", "300", "--seed", "4"
    first, second = record(*arguments), record(*arguments)
    assert first["models"] == second["models"]
    assert (first["evaluated"], first["ending"], first["edges_basis"]) == (300, "models", None)


def test_knowledge_from_flags_and_a_file(run, record, tmp_path):
    (tmp_path / "k.txt").write_text("/knowledge\nforbiddirect\nSex Survived\nSurvived Sex\n")
    common = "search", "titanic", "--columns", "Sex,Age,Survived", "--require", "Age -> Sex"
    by_flag, by_file = record(*common, "--forbid", "Sex -- Survived"), record(*common, "--knowledge", "k.txt")
    assert by_flag["models"] == by_file["models"]
    edges = {frozenset((edge["a"], edge["b"])): edge["probability"] for edge in by_flag["edges"]}
    assert (
        edges[frozenset(("Age", "Sex"))] == pytest.approx(1) and frozenset(("Sex", "Survived")) not in edges
    )
    collider = "score", "titanic", "Survived -> Age <- Sex"
    assert "later tier" in run(*collider, "--tier", "Sex,Age", "--tier", "Survived", status=2).err
    assert "cap of 1" in run(*collider, "--max-parents", "1", status=2).err


def test_reading_options_are_the_librarys_choices(record, run, monkeypatch):
    options = [
        *("--not-missing", "NA", "--missing-value=-9", "--missing-level", "[bold]x[/bold]", "--omit", "id"),
        *(
            "--bins",
            "age=cuts:40,60",
            "--merge",
            "job=farm,Mill:manual",
            "--levels",
            "job=shop,manual,NA,bank",
        ),
        *("--delimiter", "semicolon", "--decimal", "comma", "--header"),
    ]
    found = record("read", "survey.csv", *options)
    assert [column["levels"] for column in found["reading"]["columns"]] == [
        [],
        ["shop", "manual", "NA", "bank"],
        ["≤ 40", "(40, 60]", "> 60"],
        ["1", "2", "missing"],
    ]
    assert record("score", "survey.csv", "", *options)["reading"] == found["reading"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SURVEY.encode())))
    assert "24 rows used, none dropped. 6 cells are missing, in job (6)" in run("read", "-", *REAL).out
    options = *REAL, "--missing", "drop", "--where", "age > 30", "--scale", "age=log", "--ordered", "job"
    assert "Declare its levels" in run("read", "survey.csv", *options, status=2).err
    options += "--levels", "job=shop,farm,Mill"
    found = record("read", "survey.csv", *options)["reading"]
    assert (found["where"], list(found["costs"]), found["gaps"]) == (["age > 30"], ["job"], {})
    assert [(c["role"], c["scale"]) for c in found["columns"][1:3]] == [
        ("ordered", "none"),
        ("measurement", "log"),
    ]
    assert (
        record("read", "survey.csv", *REAL, "--missing-in", "job=farm,shop,Mill")["variables"].count("job")
        == 0
    )
    assert "Score: Mixed" in run("score", "survey.csv", *REAL, "").out
    assert "Scored in bins: age" in run("score", "survey.csv", *REAL, "", "--binned").out


def test_every_setting_and_option_has_a_flag(run):
    shown = run("search", "--help").out
    for name in (*SETTINGS, *every_option().keys() - {"part_models"}):
        assert f"--{name.replace('_', '-')} " in shown


def test_users_text_stays_text(run):
    assert '"[bold]x[/bold]"' in run("search", "survey.csv", *REAL, "--method", "greedy").out
    for printed in (
        run("check", '"\x1b]0;hi\x07" -> b', status=1),
        run("score", "\x1b[2J.csv", "", status=2),
    ):
        assert "\x1b" not in printed.out + printed.err and "\\x1b" in printed.out + printed.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["serch", "titanic"], "Did you mean search?"),
        (["frobnicate"], "The commands are"),
        (["--prot", "1"], "--prot"),
        (["--port", "0"], "--port"),
        (["check"], "Missing argument"),
        (["check", ""], "empty"),
        (["check", "a -> "], ""),
        (["check", "absent.dot"], "Cannot read absent.dot"),
        (["score", "absent.csv", ""], "Cannot read absent.csv"),
        (["score", "titanic", "Sex -- Height"], "no variable named Height"),
        (["score", "titanic", "Sex -> Age -> Class -> Sex"], "not essential"),
        (["score", "titanic", "Sex -> Age -> Class -> Sex"], "cycle"),
        (["score", "titanic", "", "--ess", "nan"], "ess"),
        (["score", "titanic", "", "--ess", "many"], "--ess"),
        (["score", "titanic", "", "--family", "gaussian"], ""),
        (["score", "titanic", "", "--family", "other"], "--family"),
        (["score", "titanic", "", "--bins", "lots"], "--bins takes a rule"),
        (["score", "titanic", "", "--bins", "1"], "count cannot be"),
        (["score", "titanic", "", "--merge", "Class"], "needs a column's name"),
        (["score", "titanic", "", "--omit", "Sex", "--category", "Sex"], "both --omit and --category"),
        (["search", "titanic", "--seconds", "0"], "seconds"),
        (["search", "titanic", "--family", "regression"], "response"),
        (["search", "titanic", "--family", "graphical", "--method", "ges"], ""),
        (["search", "titanic", "--require", "Sex -- Age"], "takes arrows"),
        (["search", "titanic", "--knowledge", "absent.txt"], "Cannot read"),
        (["convert", "a -- b", "survey.csv"], "exists already"),
        (["--url", "example.org"], "--url takes the address"),
        (["samples", "iris"], "no sample named iris"),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_input_is_one_line_and_status_2(run, arguments, message):
    printed = run(*arguments, status=2)
    assert printed.out == "" and printed.err.count("\n") == 1 and message in printed.err


def test_convert_and_samples(run):
    run("convert", "a -> b -> c", "out.graphml", "--essential")
    assert egviz.read_graph("out.graphml") == egviz.parse_graph("a -- b -- c")
    assert run("convert", "a -> b", "--to", "bnlearn").out == "[a][b|a]\n"
    assert "Whittaker" in run("samples").out
    assert "husband is unemployed" in run("samples", "rochdale").out


@pytest.mark.parametrize("format", ["dot", "graphml", "pcalg"])
def test_a_redirected_graph_is_its_file_whatever_the_consoles_encoding(format, monkeypatch):
    graph = egviz.MixedGraph.build(arrows=[("âge", "体重"), ("a\tb", "体重")])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(out := io.BytesIO(), "cp1252", newline="\r\n"))
    assert main(["convert", str(graph), "--to", format]) == 0
    assert out.getvalue() == egviz.graph_text(graph, format).encode()


def test_convert_tells_what_is_lost_and_reads_a_triangle_as_lines(run):
    assert "cannot mark U1 as unobserved" in run("convert", "a <-> b", "g.csv").err
    assert "U1 [latent]" in run("convert", "a <-> b", "--essential").out
    assert "--undirected" in run("convert", "0 1\n0 0").err
    assert "X1 -- X2" in run("convert", "0 1\n0 0", "--undirected").out


def test_files_and_server_options_open_the_app(run, monkeypatch):
    calls = []
    monkeypatch.setattr(launch, "launch", lambda files, *rest: calls.append((list(map(str, files)), *rest)))
    run()
    run("survey.csv", "g.dot", "--no-browser")
    run("--port", "9000", "--host", "localhost", "rochdale")
    assert calls == [
        ([], "127.0.0.1", None, True, None),
        (["survey.csv", "g.dot"], "127.0.0.1", None, False, None),
        (["rochdale"], "localhost", 9000, True, None),
    ]


@pytest.mark.parametrize(
    ("command", "unloaded", "shown"), [([], "numpy", b"compare"), (["search"], "pandas", b"--max-models")]
)
def test_help_loads_little(command, unloaded, shown):
    script = (
        f"import sys, egviz.cli; egviz.cli.main({[*command, '-h']}); assert {unloaded!r} not in sys.modules"
    )
    assert shown in subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(("workers", "status", "ending"), [("1", 130, "stopped"), ("2", 1, "failed")])
def test_ctrl_c_or_a_dead_worker_keeps_the_best_so_far(workers, status, ending):
    arguments = [
        "search",
        "rochdale",
        "--method",
        "sss",
        "--iterations",
        "1000000",
        "--restarts",
        "2",
        "--json",
    ]
    command = [sys.executable, "-m", "egviz", *arguments, "--workers", workers]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "665 rows used" in process.stderr.readline()
            if ending == "stopped":
                process.send_signal(signal.SIGINT)
            else:
                while len(children := psutil.Process(process.pid).children()) < 2:
                    assert process.poll() is None
                    time.sleep(0.05)
                for child in children:
                    child.kill()
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    found = json.loads(out)
    assert (process.returncode, found["ending"]) == (status, ending)
    assert found["models"] and "edges" in found and "Traceback" not in err


def test_a_missing_path_and_a_model_of_another_family_are_named(run):
    assert "Cannot read graphs/mine" in run("check", "graphs/mine", status=2).err
    assert "name its --family" in run("score", "czech", "[AB][BC]", status=2).err


def test_edges_in_doubt_are_listed_with_their_range(capsys):
    arguments = ["search", "czech", "--edges", "chains", "--chain-steps", "800", "--tolerance", "0.002"]
    main([*arguments, "--json"])
    record = json.loads(capsys.readouterr().out)
    worst = record["edges_in_doubt"][0]
    assert record["edges_basis"] == "chains" and len(record["traces"][0]["chains"]) == 4
    main(arguments)
    assert f"{worst['low']:.2f} to {worst['high']:.2f}  {worst['a']}" in capsys.readouterr().out
