<?php

/** No row is hidden when Redis loses the filter, refuses a write or goes back in time. */

declare(strict_types=1);

namespace Example\Tests;

use Example\GuardedTable;
use Example\IdType;
use Redis;

final class OutageTest extends GuardTestCase
{
    public function testAnInsertBeforeTheFirstBuildHidesNoRow(): void
    {
        $this->items->insert(['name' => 'early']);
        $this->assertNoRowIsHidden();
    }

    public function testAnEvictedFilterIsNotTakenForAnEmptyOneNorRecreatedByAnInsert(): void
    {
        $this->items->rebuild(2_000_000);
        // Only the filter has a TTL, so it alone is evicted, and the key that vouches for it stays.
        $this->redis->expire(self::FILTER, 3600);
        $this->redis->config('SET', 'maxmemory-policy', 'volatile-lru');
        $this->redis->config('SET', 'maxmemory', '1');
        Server::waitUntil(fn () => $this->redis->exists(self::FILTER) === 0);
        $this->redis->config('SET', 'maxmemory', '0');

        $this->assertNotNull($this->items->find('1'));
        $this->items->insert(['name' => 'after the eviction']);
        $this->assertNoRowIsHidden();

        $this->items->rebuild(self::ROWS);
        $this->assertFilterIsInUse();
    }

    public function testAnErrorReplyIsNotTakenForAbsent(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->redis->set(self::FILTER, 'not a filter');
        $this->assertNoRowIsHidden();
    }

    public function testAnAddThatIsRefusedForMemoryUndoesTheInsert(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->redis->config('SET', 'maxmemory', '1');
        $this->assertRefused('/OOM/', fn () => $this->items->insert(['name' => 'refused']));
        $this->assertFalse($this->database->inTransaction());
        $this->assertNoRowIsHidden();
    }

    public function testAnAddThatAFullFilterRefusesUndoesTheInsert(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->redis->del(self::FILTER);
        $this->redis->rawCommand('BF.RESERVE', self::FILTER, '1e-9', self::ROWS, 'NONSCALING');
        $this->redis->rawCommand('BF.MADD', self::FILTER, ...range(1, self::ROWS));
        $this->assertRefused('/full/', fn () => $this->items->insert(['name' => 'refused']));
        $this->assertNoRowIsHidden();
    }

    public function testWhileRedisIsDownRowsAreServedAndInsertsRefused(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->server->kill();
        $this->assertRefused('/./', fn () => $this->items->insert(['id' => 9000]));
        $this->assertNull($this->items->find('9000'));
        $this->assertNoRowIsHidden($this->items);
    }

    public function testARequestThatCouldNotConnectServesRowsAndRefusesInserts(): void
    {
        $items = new GuardedTable($this->database, new Redis(), 'shop', 'items', IdType::Integer);
        $this->assertRefused('/./', fn () => $items->insert(['id' => 9000]));
        $this->assertNull($items->find('9000'));
        $this->assertNoRowIsHidden($items);
    }

    public function testAnInsertAfterATimeoutReachesTheFilterInTheSelectedDatabase(): void
    {
        $this->redis->select(3);
        $this->items->rebuild(self::ROWS);
        $this->redis->setOption(Redis::OPT_READ_TIMEOUT, 0.01);
        $this->assertRefused('/read error/', fn () => $this->redis->blPop(['empty'], 30));
        $this->redis->setOption(Redis::OPT_READ_TIMEOUT, 60);
        $this->items->insert(['id' => 9000]);

        $this->redis->select(3);
        $this->assertNoRowIsHidden($this->items);
    }

    public function testAFilterThatComesBackFromAnOldSnapshotIsNotBelieved(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->redis->save();
        $this->items->insert(['name' => 'not in the snapshot']);
        $this->server->kill()->start();
        $this->assertSame(1, $this->connect()->exists(self::FILTER));
        $this->assertNoRowIsHidden();
    }

    public function testALaggingReplicaIsNotBelievedBeforeOrAfterItsPromotion(): void
    {
        $replica = Server::redis('--replicaof', '127.0.0.1', (string) $this->server->port);
        $onReplica = $this->connect($replica);
        Server::waitUntil(fn () => $onReplica->info('replication')['master_link_status'] === 'up');
        $this->items->rebuild(self::ROWS);
        Server::waitUntil(fn () => $onReplica->exists(self::FILTER . ':era') === 1);
        $this->redis->config('SET', 'requirepass', 'keeps-the-replica-out');
        $this->redis->rawCommand('CLIENT', 'KILL', 'TYPE', 'replica');
        $this->items->insert(['name' => 'not replicated']);

        $this->assertNoRowIsHidden($this->other($replica));
        $onReplica->rawCommand('REPLICAOF', 'NO', 'ONE');
        $this->assertNoRowIsHidden($this->other($replica));
    }
}
