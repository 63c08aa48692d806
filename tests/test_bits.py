from egviz.bits import listed


def test_members_are_the_same_when_remembered():
    for mask in [*range(40), *range(40), 2**100 - 1]:
        assert listed(mask) == tuple(v for v in range(100) if mask >> v & 1)


def test_the_members_remembered_are_bounded():
    for mask in range(2**100 - 5_000, 2**100):
        listed(mask)
    assert sum(map(len, listed.__self__.values())) <= listed.__self__.limit + 100
