<?php

/** A Bloom filter in Redis that says "absent" only while it is known to be complete. */

declare(strict_types=1);

namespace Example;

use Redis;
use RedisException;

final class SharedFilter
{
    /**
     * A restart or a failover can lose the latest adds. Both change the replication id, so a filter
     * counts only under the id that it was built under. A replica shares the id, but may lag.
     *
     * phpredis 5 reconnects to database 0 after a timeout, where an add would find no filter to add to.
     */
    private const PRELUDE = <<<'LUA'
        redis.call('SELECT', table.remove(ARGV))
        local live, liveEra, draft, draftOwner = unpack(KEYS)
        local replication = redis.call('INFO', 'replication')
        if not replication:find('role:master') then return redis.error_reply('ERR not the primary') end
        local era = replication:match('master_replid:(%x+)')
        local function exists(key) return redis.call('EXISTS', key) == 1 end
        LUA;

    private const CHECK = <<<'LUA'
        if redis.call('GET', liveEra) ~= era or not exists(live) then return 1 end
        return redis.call('BF.EXISTS', live, ARGV[1])
        LUA;

    // A bare BF.ADD would replace an evicted filter with one that holds a single item.
    private const ADD = <<<'LUA'
        if exists(live) then redis.call('BF.ADD', live, ARGV[1]) end
        if exists(draft) then redis.call('BF.ADD', draft, ARGV[1]) end
        return 1
        LUA;

    private const BEGIN = <<<'LUA'
        redis.call('SET', draftOwner, era .. ARGV[1])
        redis.call('DEL', draft)
        redis.call('BF.RESERVE', draft, ARGV[2], ARGV[3])
        return 1
        LUA;

    // BF.MADD would put a refusal inside its reply, where it is easily missed.
    private const FILL = <<<'LUA'
        if not exists(draft) then return redis.error_reply('ERR the new filter is gone') end
        for _, item in ipairs(ARGV) do redis.call('BF.ADD', draft, item) end
        return 1
        LUA;

    private const PUBLISH = <<<'LUA'
        if redis.call('GET', draftOwner) ~= era .. ARGV[1] then
            return redis.error_reply('ERR another rebuild, a restart or a failover came between')
        end
        redis.call('RENAME', draft, live)
        redis.call('SET', liveEra, era)
        redis.call('DEL', draftOwner)
        return 1
        LUA;

    public function __construct(private readonly Redis $redis, private readonly string $name)
    {
    }

    /** False means that the item was never added. Any doubt gives true. */
    public function mayHold(string $item): bool
    {
        try {
            return $this->run(self::CHECK, [$item]) !== 0;
        } catch (RedisException) {
            return true;
        }
    }

    /**
     * Adds to the filter in use and to one that is being built.
     *
     * @throws RedisException if either may lack the item.
     */
    public function add(string $item): void
    {
        $this->run(self::ADD, [$item]);
    }

    /**
     * Fills a new filter, and then puts it in the old one's place.
     *
     * @param iterable<list<string>> $pages A generator: it must start reading after the new filter exists.
     *
     * @throws RedisException if the new filter may be incomplete. It is not used then.
     */
    public function rebuild(iterable $pages, int $capacity, float $errorRate): void
    {
        $owner = bin2hex(random_bytes(16));
        $this->run(self::BEGIN, [$owner, (string) $errorRate, (string) $capacity]);
        foreach ($pages as $items) {
            $this->run(self::FILL, $items);
        }
        $this->run(self::PUBLISH, [$owner]);
    }

    /**
     * @param list<string> $arguments
     *
     * @throws RedisException
     */
    private function run(string $script, array $arguments): int
    {
        $live = '{' . $this->name . '}';
        $keys = [$live, "$live:era", "$live:draft", "$live:draft-owner"];
        $values = [...$keys, ...$arguments, (string) $this->redis->getDBNum()];
        $reply = $this->redis->eval(self::PRELUDE . "\n" . $script, $values, count($keys));
        // phpredis turns most error replies into false, which compares equal to 0.
        return is_int($reply) ? $reply : throw new RedisException((string) $this->redis->getLastError());
    }
}
