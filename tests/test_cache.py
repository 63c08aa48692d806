import pickle

from egviz.cache import BoundedCache


def test_a_cache_stays_within_its_limit_and_travels_empty():
    cache = BoundedCache(3)
    for key in range(10):
        cache[key] = -key
        assert cache[key] == -key and len(cache) <= 3
    copy = pickle.loads(pickle.dumps(cache))
    assert cache and not copy and copy.limit == 3
