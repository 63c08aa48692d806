import numpy as np
import pytest

from egviz import EgvizError
from egviz.formats.tables.covariance import is_covariance, parse_covariance

MATRIX = np.array([[1, 0.5, -0.25], [0.5, 1, 0.1], [-0.25, 0.1, 1]])


@pytest.mark.parametrize(
    "text",
    [
        "40\nx y z\n1.0\n .5 1.0\n -.25\t.1  1.0",
        "/covariance\r\n40\r\nx\ty\tz\r\n1\r\n0.5\t1\r\n-0.25\t0.1\t1\r\n\r\n",
        'N = 40,,,\n"","x","y","z"\n"x",1,0.5,-0.25\n"y",0.5,1,0.1\n"z",-0.25,0.1,1\n',
        "Correlations\n40\n\nname;x;y;z\nx;1;;\ny;0,5;1;\nz;−0,25;0,1;1\nSource: a survey\n",
        "40\n  x y z\nx 1 0.5 -0.25\ny 0.5 1 0.1\nz -2.5e-1 0.1 1",
        "40\nx,y,z\n1,0.5,-0.25\n0.5,1,0.1\n-0.25,0.1,1",
        "40\n,x,y,z\nx,1,0.5,-0.25\ny,,1,0.1\nz,,,1",
        "40\n,x\u200b,y,z\nz,-0.25,0.1,1\nx,1,0.5,-0.25\ny,0.5,1,0.1",
        "40\nx,y,z\n1,0.5000000000000001,-0.25\n0.5,1,0.1\n-0.25,0.1,1",
    ],
)
def test_every_layout_gives_the_same_matrix(text):
    found = parse_covariance(text)
    assert (found.names, found.rows) == (("x", "y", "z"), 40)
    assert found.matrix == pytest.approx(MATRIX)


def test_a_square_matrix_asks_for_its_sample_size():
    text = "x,y,z\n1,0.5,-0.25\n0.5,1,0.1\n-0.25,0.1,1\n"
    with pytest.raises(EgvizError, match="sample size"):
        parse_covariance(text)
    assert parse_covariance(text, 12).rows == 12


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a,b\n1,0\n0,1",
        "a\tb\tc\n1\t1\t1\n1\t1\t1\n1\t1\t1\n1\t2\t1",
        "a,b\n1.5,2\n2,1.5\n3,4",
        "a,b\na,1\nb,2",
        "a,b,c\n1\n2,3\n4,5,6\n7,8,9",
        "2024\na,b\n1.5,2.5\n3.5,1.5",
        ",a,b\na,0,1\nb,1,0",
        "1\n2\n3",
    ],
)
def test_records_are_not_taken_for_a_matrix(text):
    assert not is_covariance(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("40\nx y z\n1\n.5 1", "3 variables but has 2 rows"),
        ("40\nx y z w\n1\n.5 1\n.1 .1 1\n.1 1", "Line 6 should have 4 numbers"),
        ("40\nx y z\n1\n.5 1\n.1 .3* 1", r"Line 5 .* \.3\*"),
        ("40\nx y\n1\n1.5 1", "not positive definite: x and y"),
        ("40\nx x\n1\n.5 1", "named x"),
        ("40\n,x,y\nx,1,.5\ny,.4,1", "not symmetric"),
        ("40\nx y z\n1\n.5 1\n0 0 0", "variance of z"),
        (",x,y,z\nx,—,,\ny,.5,—,\nz,.1,.2,—", "Line 2 .* —"),
        (",x,y,w\nx,1,.5,.1\ny,.5,1,.2\nz,.1,.2,1", "column named w, but no row"),
        ("w,x,y,z\n1,.1,.2,.3\n.1,1,NA,.4\n.2,.5,1,.6\n.3,.4,.6,1", "Line 3 .* NA"),
        ("40\nx\ty\n2,500\n900\t1,600", "decimals or thousands"),
        ("2\nx y\n1\n.5 1", "observations, not 2"),
    ],
)
def test_a_faulty_matrix_gets_its_cause(text, cause):
    with pytest.raises(EgvizError, match=cause):
        parse_covariance(text)
