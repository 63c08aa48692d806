from egviz import bits as module


def test_only_small_sets_are_remembered_and_only_so_many(monkeypatch):
    monkeypatch.setattr(module, "MOST_SETS", 5)
    remembered = module._Listed()
    for mask in [*range(40), *range(40), 2**100 - 1]:
        assert remembered[mask] == tuple(v for v in range(100) if mask >> v & 1)
        assert len(remembered) <= 5
    assert 39 in remembered
    assert 2**100 - 1 not in remembered
