"""Reads and adds to a Bloom filter that `ironbloom create --shards N` spread over a cluster."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence

import bulk


class ShardedFilter:
    """A missing shard is an error: it never reads as "absent", and an add never recreates it."""

    def __init__(self, client: bulk.Client, name: str) -> None:
        shards = client.hget(name, "shards")
        if shards is None:
            raise LookupError(f"there is no sharded filter named {name!r}")
        self._client = client
        self._keys = [f"{name}:shard:{index}" for index in range(int(shards))]

    def key_of(self, item: bytes) -> str:
        """The routing rule."""
        return self._keys[zlib.crc32(item) % len(self._keys)]

    def add(self, items: Sequence[bytes]) -> list[bool]:
        """Says of each item whether it was new."""
        return self._scatter(
            items, lambda key, part: bulk.add(self._client, key, part, create=False)
        )

    def check(self, items: Sequence[bytes]) -> list[bool]:
        """Says of each item whether it may be present."""
        return self._scatter(items, lambda key, part: bulk.check(self._client, key, part))

    def _scatter(
        self, items: Sequence[bytes], call: Callable[[str, list[bytes]], list[bool]]
    ) -> list[bool]:
        keys = [self.key_of(item) for item in items]
        parts: dict[str, list[bytes]] = defaultdict(list)
        for key, item in zip(keys, items, strict=True):
            parts[key].append(item)
        answers = {key: iter(call(key, part)) for key, part in parts.items()}
        return [next(answers[key]) for key in keys]
