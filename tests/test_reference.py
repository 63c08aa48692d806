import re
import subprocess
import sys
from pathlib import Path

import pytest

import egviz
from docs import reference


@pytest.mark.parametrize("name", egviz.__all__)
def test_a_public_name_has_a_docstring_with_its_parameters_and_an_example(name):
    prose, prompt, _ = reference.docstring(name).partition(">>>")
    assert prose.strip() and prompt
    named = set(re.findall(r"\w+", " ".join(re.findall(r":param [^:]+:|`[^`]+`", prose))))
    assert not {each.name for each in reference.parameters(getattr(egviz, name))} - named


def test_the_reference_is_current():
    """In a process of its own, as other tests register additions."""
    code = "from docs.reference import PAGE, page; assert PAGE.read_text('utf-8') == page(), 'make it again'"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[1], check=True)
