"""Times ironbloom's bulk calls against RedisBloom's BF.MADD and BF.MEXISTS, as redis-py sees them."""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import redis
from redis import Redis
from redis.utils import HIREDIS_AVAILABLE

import bulk

CAPACITY = 30_000_000
ERROR_RATE = 0.01
ITEMS_PER_RUN = 500_000
BATCH = bulk.BATCH
TARGET = 5
KEY = "filter"

Call = Callable[[list[bytes]], Sequence[int]]


@dataclass
class Contender:
    """Each call takes a list of items and gives a list of answers, so packing is timed too."""

    name: str
    client: Redis
    add: Call
    check: Call


def ironbloom(url: str) -> Contender:
    client = Redis.from_url(url)
    return Contender(
        "ironbloom",
        client,
        lambda items: bulk.add(client, KEY, items),
        lambda items: bulk.check(client, KEY, items),
    )


def redisbloom(url: str) -> Contender:
    client = Redis.from_url(url)
    bf = client.bf()
    return Contender(
        "RedisBloom",
        client,
        lambda items: bf.madd(KEY, *items),
        lambda items: bf.mexists(KEY, *items),
    )


def batches(first: int, end: int) -> list[list[bytes]]:
    return [
        [b"user%014d@example.com" % number for number in range(start, min(start + BATCH, end))]
        for start in range(first, end, BATCH)
    ]


def fill(contenders: list[Contender], capacity: int, count: int) -> None:
    for contender in contenders:
        contender.client.bf().create(KEY, ERROR_RATE, capacity)
    for first in range(0, count, BATCH):
        (items,) = batches(first, min(first + BATCH, count))
        for contender in contenders:
            contender.add(items)


def timed(call: Call, work: list[list[bytes]]) -> tuple[float, float]:
    """Gives the nanoseconds for each item, and the share of answers that were 1."""
    start = time.perf_counter_ns()
    answers = [call(items) for items in work]
    elapsed = time.perf_counter_ns() - start
    count = sum(map(len, work))
    return elapsed / count, sum(map(sum, answers)) / count


def measure(
    contenders: list[Contender], capacity: int, count: int, runs: int
) -> dict[str, list[float]]:
    """Gives each job's median for each contender. The last run brings the filter to its capacity."""
    filled = capacity - runs * count
    fill(contenders, capacity, filled)
    times: dict[str, list[list[float]]] = defaultdict(lambda: [[] for _ in contenders])
    for first in range(filled, capacity, count):
        members = batches(first, first + count)
        strangers = batches(capacity + first, capacity + first + count)
        for index, contender in enumerate(contenders):
            for job, call, work, least, most in [
                ("Add", contender.add, members, 1 - 2 * ERROR_RATE, 1),
                ("Check, present", contender.check, members, 1, 1),
                ("Check, absent", contender.check, strangers, 0, 2 * ERROR_RATE),
            ]:
                nanoseconds, ones = timed(call, work)
                if not least <= ones <= most:
                    raise SystemExit(f"{job}: {contender.name} answered 1 for {ones:.2%} of items")
                times[job][index].append(nanoseconds)
    return {job: [statistics.median(own) for own in each] for job, each in times.items()}


def report(medians: dict[str, list[float]]) -> None:
    print("\n| From redis-py | ironbloom, ns an item | RedisBloom, ns an item | Ratio | Target |")
    print("|---|--:|--:|--:|--:|")
    for job, (ours, *theirs) in medians.items():
        compared = f"{theirs[0]:.0f} | {theirs[0] / ours:.1f}x" if theirs else "not run | "
        print(f"| {job} | {ours:.0f} | {compared} | {TARGET}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ironbloom", help="the URL of an empty server with ironbloom")
    parser.add_argument("redisbloom", nargs="?", help="the URL of an empty server with RedisBloom")
    parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--shrink", type=int, default=1, help="divides all item counts")
    options = parser.parse_args()
    if not (1 <= options.runs <= CAPACITY // ITEMS_PER_RUN and 1 <= options.shrink <= 100):
        parser.error(f"--runs is from 1 to {CAPACITY // ITEMS_PER_RUN}, and --shrink from 1 to 100")

    contenders = [ironbloom(options.ironbloom)]
    if options.redisbloom:
        contenders.append(redisbloom(options.redisbloom))
    capacity, count = CAPACITY // options.shrink, ITEMS_PER_RUN // options.shrink
    print(
        f"\nredis-py {redis.__version__} {'with' if HIREDIS_AVAILABLE else 'without'} hiredis, "
        f"by the clock: a filter of {capacity} items of 30 bytes, {BATCH} to a call; "
        f"the median of {options.runs} runs of {count} items.",
        flush=True,
    )
    report(measure(contenders, capacity, count, options.runs))


if __name__ == "__main__":
    main()
