from egviz import graph_page, parse_graph
from tests.browser.driver import App

SHOWN = "root => [...root.board.shown].sort().join()"


def test_a_routed_edge_is_clicked_where_it_is_drawn_and_a_vertex_is_found_with_its_neighbours(
    browser, tmp_path
):
    graph = parse_graph("a -> c; b; " + " -> ".join(f"item{k}" for k in range(12)))
    at = {"a": (0, 0), "b": (300, 0), "c": (600, 0)} | {f"item{k}": (110 * k, 200) for k in range(12)}
    (path := tmp_path / "graph.html").write_text(graph_page(graph, at), "utf-8")
    app = App(browser, path.as_uri())
    app.page.goto(app.url)
    app.page.wait_for_function("() => window.network?.getScale() !== 1")
    middle = app.place("a", "c")
    assert abs(middle[1] - app.place("b")[1]) > 20
    app.page.mouse.click(*middle)
    app.board.get_by_role("button", name="Focus").click()
    assert app.board.evaluate(SHOWN) == "va,vc"
    app.board.get_by_role("searchbox").fill("ITEM1")
    assert app.board.evaluate(SHOWN) == "vitem0,vitem1,vitem2"
    app.page.keyboard.press("Enter")
    assert app.board.evaluate(SHOWN) == "vitem10,vitem11,vitem9"
    app.board.get_by_role("button", name="Fit").click()
    assert app.board.evaluate("root => root.board.shown.size") == 15 and not app.problems
    app.context.close()
