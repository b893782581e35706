<?php

/** The guard finds just what MariaDB finds, however an id is spelt. */

declare(strict_types=1);

namespace Example\Tests;

use Example\GuardedTable;
use Example\IdType;
use LogicException;
use PDO;

final class EqualIdsTest extends GuardTestCase
{
    private const TEXT = 'VARCHAR(40) COLLATE utf8mb4_general_ci';

    /** The column, the ids stored, and other spellings of them. */
    public static function spellings(): iterable
    {
        $sevens = ['7', '007', '7 ', ' 7', '+7', '7.0', '7e0', '0.7e1', '7abc', "7\n", "\t7"];
        $ascii = str_split(implode(array_map(chr(...), range(32, 126))), 32);
        $cases = [
            'integers' => [
                'BIGINT',
                IdType::Integer,
                ['007', '0', '-3', '11.6', '9007199254740993'],
                [...$sevens, '000', '-0', '', 'abc', '-03', '12', '09007199254740993'],
            ],
            'zero-filled integers' => ['INT(5) ZEROFILL', IdType::Integer, ['7'], $sevens],
            'text' => [
                self::TEXT,
                IdType::Text,
                ['Alice', 'bob  ', 'René', 'zoe', 'Straße', '007', '', '😀', ...$ascii],
                ['alice', 'ALICE  ', 'Bob', 'rene', 'RENÉ ', 'Zoë', 'strase', '007 ', ' ', '🙂', ...$ascii],
            ],
        ];
        foreach ($cases as $name => $case) {
            yield "$name, inserted" => [...$case, false];
            yield "$name, rebuilt" => [...$case, true];
        }
    }

    /** @dataProvider spellings */
    public function testIdsThatAreEqualToMariadbAreEqualToTheGuard($column, $type, $stored, $asked, $rebuilds): void
    {
        $table = $this->table($column, $type);
        $table->rebuild(100);
        array_map(fn ($id) => $table->insert(['id' => $id]), $stored);
        if ($rebuilds) {
            $table->rebuild(100);
        }

        $select = $this->database->prepare('SELECT * FROM spelt WHERE id = ?');
        foreach ($asked as $id) {
            $select->execute([$id]);
            $this->assertNotFalse($row = $select->fetch(PDO::FETCH_ASSOC), "MariaDB finds '$id'");
            // A cached row would answer in the filter's place.
            $this->redis->del($this->redis->keys('shop.spelt:row:*'));
            $this->assertSame($row, $table->find($id), "the guard finds '$id'");
        }
        $this->assertLessThan(10, $this->selectsDuring(fn () => array_map($table->find(...), self::unknownIds(100))));
    }

    public function testTextIdsThatDifferToMariadbDoNotShareACachedRow(): void
    {
        $table = $this->table(self::TEXT, IdType::Text);
        $table->insert(['id' => '007']);
        $this->assertNotNull($table->find('007'));
        $this->assertSame([null, null], [$table->find('7'), $table->find(' 007')]);
    }

    public static function unsuitableTables(): array
    {
        return [
            'another collation' => ['VARCHAR(40) COLLATE utf8mb4_unicode_ci', IdType::Text, 'InnoDB'],
            'integers as text' => ['INT', IdType::Text, 'InnoDB'],
            'text as integers' => [self::TEXT, IdType::Integer, 'InnoDB'],
            'no transactions' => ['INT', IdType::Integer, 'MyISAM'],
        ];
    }

    /** @dataProvider unsuitableTables */
    public function testNoFilterIsBuiltForATableThatTheGuardWouldMisread($column, $type, $engine): void
    {
        $table = $this->table($column, $type, $engine);
        $this->expectException(LogicException::class);
        $table->rebuild(100);
    }

    public function testNoFilterIsBuiltOverAConnectionThatWouldGarbleIds(): void
    {
        $this->database->exec('SET NAMES latin1');
        $this->expectExceptionMessage('utf8mb4');
        $this->table(self::TEXT, IdType::Text)->rebuild(100);
    }

    public function testARebuildReadsEveryPageOfTextIds(): void
    {
        $table = $this->table(self::TEXT, IdType::Text);
        $id = "CONCAT(ELT(seq % 3 + 1, '', 'é', 'E'), seq)";
        $this->database->exec("INSERT INTO spelt SELECT $id FROM seq_1_to_3500");
        $table->rebuild(3500, 1e-9);
        $this->assertSame(3500, $this->redis->rawCommand('BF.CARD', '{shop.spelt:ids}'));
    }

    public function testTablesOfOneNameInTwoDatabasesShareNoFilterAndNoRow(): void
    {
        $this->database->exec('CREATE DATABASE outlet');
        $this->database->exec("CREATE TABLE outlet.items (id INT PRIMARY KEY) SELECT 100 AS id, 'outlet' AS name");
        $outlet = new GuardedTable($this->database, $this->redis, 'outlet', 'items', IdType::Integer);
        $this->items->rebuild(self::ROWS);
        $outlet->rebuild(100);

        $this->assertNoRowIsHidden();
        $this->assertSame('outlet', $outlet->find('100')['name']);
    }

    private function table(string $column, IdType $type, string $engine = 'InnoDB'): GuardedTable
    {
        $this->database->exec("CREATE OR REPLACE TABLE spelt (id $column PRIMARY KEY) ENGINE $engine");
        return new GuardedTable($this->database, $this->redis, 'shop', 'spelt', $type);
    }
}
