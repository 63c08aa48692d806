from egviz.bits import listed


def test_members_are_the_same_when_remembered():
    for mask in [*range(40), *range(40), 2**100 - 1]:
        assert listed(mask) == tuple(v for v in range(100) if mask >> v & 1)
