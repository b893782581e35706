"""Tells whether an event was seen lately, in memory that follows one window's traffic."""

from redis import Redis


class RecentEvents:
    """Remembers an event for at least `seconds` after its last sighting, and at most 25% longer."""

    def __init__(
        self, client: Redis, key: str, *, seconds: int, events: int, error_rate: float = 1e-6
    ) -> None:
        """`events` is how many distinct ones to expect in a window."""
        self._client = client
        self._key = key
        self._options = ["CAPACITY", events, "ERROR", error_rate, "WINDOW", seconds]

    def record(self, event: str) -> bool:
        """Says whether the event is new. At the error rate, a new one is taken for a repeat."""
        # BF.ADD would replace an evicted window with a plain filter, which never forgets.
        (is_new,) = self._client.execute_command(
            "BF.INSERT", self._key, *self._options, "ITEMS", event
        )
        if isinstance(is_new, Exception):
            raise is_new
        return bool(is_new)

    def seen(self, event: str) -> bool:
        """Asks without renewing the event."""
        return bool(self._client.bf().exists(self._key, event))
