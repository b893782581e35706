"""Runs the examples on the server at REDIS_URL."""

import os
import time
from uuid import uuid4

import pytest
from redis import Redis, ResponseError

import bulk
from window import RecentEvents


@pytest.fixture(params=[{"protocol": 2}, {"protocol": 3, "decode_responses": True}], ids=str)
def client(request):
    with Redis.from_url(os.environ["REDIS_URL"], **request.param) as client:
        yield client


@pytest.fixture
def key():
    return f"example:{uuid4()}"


def numbered(prefix, count):
    return [f"{prefix}{number}".encode() for number in range(count)]


def test_bulk_calls_answer_as_the_standard_commands_do(client, key):
    members, strangers = numbered("member", 25_000), numbered("stranger", 25_000)
    assert sum(bulk.add(client, key, members)) > 24_700
    assert not any(bulk.add(client, key, members))
    answers = bulk.check(client, key, members + strangers)
    assert answers == client.bf().mexists(key, *members, *strangers)
    assert all(answers[:25_000])
    assert sum(answers[25_000:]) < 300


@pytest.mark.parametrize("items", [[b""], [b"a", b""], [b"a\nb", b"\n", b"\xff\0\r"]])
def test_any_bytes_are_one_item(client, key, items):
    assert bulk.add(client, key, items) == [True] * len(items)
    assert all(client.bf().mexists(key, *items))
    assert client.bf().card(key) == len(items)


def test_a_missing_filter_is_an_error_and_not_an_absent_item(client, key):
    with pytest.raises(ResponseError, match="not found"):
        bulk.add(client, key, [b"a"], create=False)
    with pytest.raises(ResponseError, match="not found"):
        bulk.check(client, key, [b"a"])


def test_a_window_tells_repeats_from_new_events(client, key):
    recent = RecentEvents(client, key, seconds=3600, events=1000)
    assert [recent.record(event) for event in "aba"] == [True, True, False]
    assert [recent.seen(event) for event in "bc"] == [True, False]


def test_a_window_forgets_also_after_its_key_was_lost(client, key):
    recent = RecentEvents(client, key, seconds=1, events=1000)
    recent.record("a")
    client.delete(key)
    assert recent.record("a")
    time.sleep(1.3)
    assert not recent.seen("a")
    assert recent.record("a")
