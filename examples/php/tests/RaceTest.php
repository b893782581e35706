<?php

/** No row is hidden, whatever happens in the middle of an insert or a rebuild. */

declare(strict_types=1);

namespace Example\Tests;

use Example\SharedFilter;
use PDOException;

final class RaceTest extends GuardTestCase
{
    public function testARowIsNotVisibleBeforeTheFilterHasIt(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->redis->before(InterruptedRedis::ADD, function () {
            $reader = Server::connectToMariadb(self::$mariadb->port);
            $this->assertFalse($reader->query('SELECT id FROM items WHERE id = 9000')->fetch());
        });
        $this->items->insert(['id' => 9000]);
        $this->assertNoRowIsHidden();
    }

    public function testAHalfFilledFilterIsNotAsked(): void
    {
        $this->redis->after(InterruptedRedis::FILL, fn () => $this->assertNoRowIsHidden());
        $this->items->rebuild(self::ROWS);
        $this->assertFilterIsInUse();
    }

    public function testTheOldFilterGuardsUntilTheNewOneIsWhole(): void
    {
        $this->items->rebuild(self::ROWS);
        $this->redis->after(InterruptedRedis::FILL, function () {
            $this->assertFilterIsInUse();
            $this->assertNoRowIsHidden();
        });
        $this->items->rebuild(self::ROWS);
    }

    public function testAnInsertThatTheScanHasPassedReachesTheNewFilter(): void
    {
        $this->redis->before(InterruptedRedis::PUBLISH, fn () => $this->other()->insert(['id' => 9000]));
        $this->items->rebuild(self::ROWS);
        $this->assertFilterIsInUse();
        $this->assertNoRowIsHidden();
    }

    public function testARebuildThatBeginsBetweenAnAddAndItsCommitWaitsForTheRow(): void
    {
        $this->redis->after(InterruptedRedis::ADD, function () use (&$rebuild) {
            $rebuild = $this->rebuildUntilItEndsOrWaits();
        });
        $this->items->insert(['id' => 9000]);
        proc_close($rebuild);
        $this->assertFilterIsInUse();
        $this->assertNoRowIsHidden();
    }

    public function testARebuildKeepsARowWhoseDeletionIsRolledBack(): void
    {
        $this->database->beginTransaction();
        $this->database->exec('DELETE FROM items WHERE id = 700');
        $rebuild = $this->rebuildUntilItEndsOrWaits();
        $this->database->rollBack();
        proc_close($rebuild);
        $this->assertFilterIsInUse();
        $this->assertNoRowIsHidden();
    }

    public function testARebuildWhoseScanFailsIsNotPublished(): void
    {
        $writer = Server::connectToMariadb(self::$mariadb->port);
        $writer->beginTransaction();
        $writer->exec('DELETE FROM items WHERE id = ' . self::ROWS);
        $this->database->exec('SET innodb_lock_wait_timeout = 0');
        try {
            $this->items->rebuild(self::ROWS);
            $this->fail('the scan did not fail');
        } catch (PDOException) {
            $writer->rollBack();
        }
        $this->assertNoRowIsHidden();
    }

    public function testARebuildWhoseFilterIsEvictedMidwayIsNotPublished(): void
    {
        $this->redis->after(InterruptedRedis::FILL, function () {
            $this->connect()->del(self::FILTER . ':draft');
            $this->other()->insert(['id' => 9000]);
        });
        $this->assertRefused('/gone/', fn () => $this->items->rebuild(self::ROWS));
        $this->assertNoRowIsHidden();
    }

    public function testARebuildWhoseAddsAreRefusedIsNotPublished(): void
    {
        $this->redis->before(InterruptedRedis::FILL, function () {
            $this->redis->del(self::FILTER . ':draft');
            $this->redis->rawCommand('BF.RESERVE', self::FILTER . ':draft', '0.001', 10, 'NONSCALING');
        });
        $this->assertRefused('/full/', fn () => $this->items->rebuild(self::ROWS));
        $this->assertNoRowIsHidden();
    }

    public function testARebuildDoesNotPublishTheUnfinishedFilterOfAnother(): void
    {
        $this->redis->before(InterruptedRedis::PUBLISH, function () {
            $unfinished = (fn () => yield throw new PDOException())();
            try {
                (new SharedFilter($this->connect(), 'shop.items:ids'))->rebuild($unfinished, self::ROWS, 0.001);
            } catch (PDOException) {
                $this->assertSame(0, $this->redis->rawCommand('BF.CARD', self::FILTER . ':draft'));
            }
        });
        $this->assertRefused('/came between/', fn () => $this->items->rebuild(self::ROWS));
        $this->assertNoRowIsHidden();
    }

    public function testARebuildDoesNotPublishAFilterThatARestartHasSetBack(): void
    {
        $this->redis->after(InterruptedRedis::FILL, fn () => $this->redis->save());
        $this->redis->before(InterruptedRedis::PUBLISH, function () {
            $this->server->kill()->start();
            $this->redis->connect('127.0.0.1', $this->server->port);
        });
        $this->assertRefused('/came between/', fn () => $this->items->rebuild(self::ROWS));
        $this->assertNoRowIsHidden();
    }

    public function testNoFilterIsBuiltFromAReadOnlyReplica(): void
    {
        $this->database->exec('SET GLOBAL read_only = ON');
        $this->expectExceptionMessage('on the primary');
        try {
            $this->items->rebuild(self::ROWS);
        } finally {
            $this->database->exec('SET GLOBAL read_only = OFF');
        }
    }

    private function rebuildUntilItEndsOrWaits()
    {
        $command = ['php', __DIR__ . '/rebuild.php', self::$mariadb->port, $this->server->port];
        $process = proc_open($command, [], $_);
        Server::waitUntil(
            fn () => $this->status('Innodb_row_lock_current_waits') > 0 || !proc_get_status($process)['running'],
        );
        return $process;
    }
}
