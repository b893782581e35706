"""Adds and checks many items in one call, several times faster than BF.MADD and BF.MEXISTS."""

from collections.abc import Sequence

from redis import Redis, RedisCluster

type Client = Redis | RedisCluster

# The server answers nobody else during a call; this many items keep that short.
BATCH = 10_000

_DIGITS_TO_BOOLS = bytes.maketrans(b"01", b"\x00\x01")


def add(client: Client, key: str, items: Sequence[bytes], *, create: bool = True) -> list[bool]:
    """Says of each item whether it was new. Without `create`, a missing filter is an error."""
    return _call(client, ["BF.BULKADD", key] + ([] if create else ["NOCREATE"]), items)


def check(client: Client, key: str, items: Sequence[bytes]) -> list[bool]:
    """Says of each item whether it may be present. A missing filter is an error."""
    return _call(client, ["BF.BULKEXISTS", key], items)


def _call(client: Client, command: list[str], items: Sequence[bytes]) -> list[bool]:
    answers: list[bool] = []
    for start in range(0, len(items), BATCH):
        digits = client.execute_command(*command, *_pack(items[start : start + BATCH]))
        if isinstance(digits, str):  # with decode_responses
            digits = digits.encode()
        answers += memoryview(digits.translate(_DIGITS_TO_BOOLS)).cast("?")
    return answers


def _pack(items: Sequence[bytes]) -> tuple[str, bytes]:
    """Lines are the cheapest to build, but would split an item that holds a newline."""
    lines = b"\n".join(items) + b"\n"
    if lines.count(b"\n") == len(items):
        return "LINES", lines
    return "PREFIXED", b"".join(len(item).to_bytes(4, "little") + item for item in items)
