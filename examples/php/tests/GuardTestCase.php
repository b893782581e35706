<?php

/** Gives each test a new Redis, and the table `items` with the ids 1 to ROWS. */

declare(strict_types=1);

namespace Example\Tests;

use Example\GuardedTable;
use Example\IdType;
use PDO;
use PHPUnit\Framework\TestCase;
use RedisException;

abstract class GuardTestCase extends TestCase
{
    protected const ROWS = 1500;
    protected const FILTER = '{shop.items:ids}';

    protected static Server $mariadb;
    protected ?Server $server;
    protected PDO $database;
    protected InterruptedRedis $redis;
    protected GuardedTable $items;

    protected function setUp(): void
    {
        self::$mariadb ??= Server::mariadb();
        $this->database = Server::connectToMariadb(self::$mariadb->port);
        $this->database->exec('CREATE OR REPLACE TABLE items (id BIGINT PRIMARY KEY AUTO_INCREMENT, name TEXT)');
        $this->database->exec('INSERT INTO items (id) SELECT seq FROM seq_1_to_' . self::ROWS);
        $this->server = Server::redis();
        $this->redis = $this->connect();
        $this->items = new GuardedTable($this->database, $this->redis, 'shop', 'items', IdType::Integer);
    }

    protected function assertPostConditions(): void
    {
        $this->assertFalse($this->redis->hasActionsLeft(), 'the race was not staged');
    }

    protected function tearDown(): void
    {
        $this->server = null;
        if ($this->database->inTransaction()) {
            $this->database->rollBack();
        }
    }

    protected function connect(?Server $server = null): InterruptedRedis
    {
        $redis = new InterruptedRedis();
        $redis->connect('127.0.0.1', ($server ?? $this->server)->port);
        return $redis;
    }

    /** The guard of another request, with its own connections. */
    protected function other(?Server $server = null): GuardedTable
    {
        $database = Server::connectToMariadb(self::$mariadb->port);
        return new GuardedTable($database, $this->connect($server), 'shop', 'items', IdType::Integer);
    }

    protected function status(string $name): int
    {
        return (int) $this->database->query("SHOW GLOBAL STATUS LIKE '$name'")->fetchColumn(1);
    }

    protected function selectsDuring(callable $action): int
    {
        $before = $this->status('Com_select');
        $action();
        return $this->status('Com_select') - $before;
    }

    /** Asks for every row that a test inserted, and for one in `$step` of the rest. */
    protected function assertNoRowIsHidden(?GuardedTable $items = null, int $step = 100): void
    {
        $items ??= $this->other();
        $select = "SELECT id FROM items WHERE id % $step = 0 OR id > " . self::ROWS;
        $ids = $this->database->query($select)->fetchAll(PDO::FETCH_COLUMN);
        $this->assertSame([], array_filter($ids, fn ($id) => ($items->find("$id")['id'] ?? null) !== $id));
    }

    protected function assertFilterIsInUse(): void
    {
        $items = $this->other();
        $this->assertLessThan(10, $this->selectsDuring(fn () => array_map($items->find(...), self::unknownIds(100))));
    }

    protected function assertRefused(string $reason, callable $action): void
    {
        try {
            $action();
        } catch (RedisException $refusal) {
            $this->assertMatchesRegularExpression($reason, $refusal->getMessage());
            return;
        }
        $this->fail('it was not refused');
    }

    protected static function unknownIds(int $count): array
    {
        return array_map(strval(...), range(1_000_001, 1_000_000 + $count));
    }
}
