"""redis-py's Bloom and cuckoo methods, on the server at REDIS_URL."""

import os
from uuid import uuid4

import pytest
from redis import Redis, ResponseError


# With no protocol named, redis-py speaks RESP3 and gives replies their RESP2 shapes.
@pytest.fixture(params=[2, 3, None], ids=["RESP2", "RESP3", "default"])
def client(request):
    url = os.environ["REDIS_URL"]
    with Redis.from_url(url, protocol=request.param, decode_responses=True) as client:
        assert client.client_info()["resp"] == str(request.param or 3)
        yield client


@pytest.fixture
def key():
    return f"redis-py:{uuid4()}"


def fields(info, names):
    """`names` maps the keys of a RESP3 reply to the attributes of a parsed RESP2 one."""
    return [info[name] for name in (names if isinstance(info, dict) else names.values())]


def test_bloom_methods(client, key):
    bf = client.bf()
    assert bf.create(key, 0.001, 1000, expansion=4)
    with pytest.raises(ResponseError, match="item exists"):
        bf.create(key, 0.001, 1000)
    assert [bf.add(key, "a"), bf.add(key, "a")] == [1, 0]
    assert bf.madd(key, "a", "b") == [0, 1]
    assert bf.insert(key, ["b", "c"], noCreate=True) == [0, 1]
    assert [bf.exists(key, "a"), bf.exists(key, "z")] == [1, 0]
    assert bf.mexists(key, "c", "z") == [1, 0]
    assert bf.card(key) == 3
    assert bf.insert(f"{key}:fixed", ["a"], capacity=50, error=0.01, noScale=True) == [1]

    names = {
        "Capacity": "capacity",
        "Number of items inserted": "insertedNum",
        "Expansion rate": "expansionRate",
    }
    assert fields(bf.info(key), names) == [1000, 3, 4]
    assert fields(bf.info(f"{key}:fixed"), names) == [50, 1, None]


def test_cuckoo_methods(client, key):
    cf = client.cf()
    assert cf.create(key, 1000, expansion=2, bucket_size=4, max_iterations=30)
    assert [cf.add(key, "a"), cf.add(key, "a")] == [1, 1]
    assert [cf.addnx(key, "a"), cf.addnx(key, "b")] == [0, 1]
    assert cf.insert(key, ["c"], nocreate=True) == [1]
    assert cf.insertnx(key, ["c", "d"], capacity=1000) == [0, 1]
    assert cf.count(key, "a") == 2
    assert [cf.delete(key, "b"), cf.delete(key, "b")] == [1, 0]
    assert [cf.exists(key, "a"), cf.exists(key, "b")] == [1, 0]
    assert cf.mexists(key, "d", "z") == [1, 0]

    names = {
        "Number of items inserted": "insertedNum",
        "Number of items deleted": "deletedNum",
        "Bucket size": "bucketSize",
        "Max iterations": "maxIteration",
    }
    assert fields(cf.info(key), names) == [4, 1, 4, 30]


@pytest.mark.parametrize("family", [Redis.bf, Redis.cf])
def test_a_grown_filter_is_dumped_and_loaded(client, key, family):
    filters, items = family(client), list(range(5000))
    filters.insert(key, items, capacity=1000)
    assert fields(filters.info(key), {"Number of filters": "filterNum"})[0] > 1
    iterator, chunk = filters.scandump(key, 0)
    while iterator:
        filters.loadchunk(f"{key}:copy", iterator, chunk)
        iterator, chunk = filters.scandump(key, iterator)
    assert filters.mexists(f"{key}:copy", *items) == [1] * 5000
