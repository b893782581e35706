"""Shares a filter with the command at IRONBLOOM_PROGRAM, on the cluster at REDIS_CLUSTER_NODE."""

import os
import subprocess
from uuid import uuid4

import pytest
from redis import RedisCluster, ResponseError

from sharded import ShardedFilter

ITEMS = [f"żółw{number}".encode() for number in range(20_000)]


def ironbloom(command, name, *options, items=()):
    url = f"redis://{os.environ['REDIS_CLUSTER_NODE']}#{name}"
    arguments = [os.environ["IRONBLOOM_PROGRAM"], command, url, *options]
    done = subprocess.run(arguments, input=b"\n".join(items), stdout=subprocess.PIPE, check=True)
    return done.stdout.splitlines()


@pytest.fixture
def cluster():
    with RedisCluster.from_url(f"redis://{os.environ['REDIS_CLUSTER_NODE']}") as cluster:
        yield cluster


@pytest.fixture
def name():
    name = f"example:{uuid4()}"
    ironbloom("create", name, "--shards", "7", "--capacity", "20000", "--error", "1e-12")
    return name


def test_python_finds_what_the_command_added(cluster, name):
    ironbloom("add", name, items=ITEMS[::2])
    assert ShardedFilter(cluster, name).check(ITEMS) == [True, False] * 10_000


def test_the_command_finds_what_python_added(cluster, name):
    assert all(ShardedFilter(cluster, name).add(ITEMS[::2]))
    assert ironbloom("check", name, items=ITEMS) == ITEMS[::2]


def test_a_missing_shard_is_an_error_and_is_not_recreated(cluster, name):
    sharded = ShardedFilter(cluster, name)
    assert cluster.delete(sharded.key_of(b"a"))
    for call in sharded.add, sharded.check:
        with pytest.raises(ResponseError, match="not found"):
            call([b"a"])


def test_a_missing_filter_is_an_error(cluster):
    with pytest.raises(LookupError):
        ShardedFilter(cluster, "example:missing")
