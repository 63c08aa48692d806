import pickle

from egviz.cache import BoundedCache


def test_a_cache_stays_within_its_limit_and_travels_empty():
    cache = BoundedCache(3)
    for key in range(10):
        cache[key] = -key
        assert cache[key] == -key and len(cache) <= 3
    copy = pickle.loads(pickle.dumps(cache))
    assert cache and not copy and copy.limit == 3


def test_a_cache_computes_what_it_lacks_and_weighs_what_it_holds():
    cache = BoundedCache(10, range, len)
    for key in [*range(8), *range(8)]:
        assert cache[key] == range(key) and sum(map(len, cache.values())) < 10 + 8
    assert 7 in cache and 1 not in cache
