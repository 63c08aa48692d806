"""Running a page without a browser."""

from streamlit.components.v2 import manifest_scanner
from streamlit.testing.v1 import AppTest

# Each AppTest would search every installed package for components. Ours are registered in code.
manifest_scanner.scan_component_manifests = list


def script(module):
    import secrets
    from importlib import import_module

    from egviz.ui.session import attach

    attach(secrets.token_hex(24))
    import_module(f"egviz.ui.{module}.page").page()


def opened(module, **query):
    app = AppTest.from_function(script, args=(module,), default_timeout=120)
    app.query_params.update({name: str(value) for name, value in query.items()})
    return ran(app)


def ran(action):
    app = action.run()
    assert not app.exception, app.exception
    return app


def text(app):
    return " ".join(element.proto.body for element in app.get("html"))
