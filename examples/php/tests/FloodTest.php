<?php

/** What the guard keeps from the database, by MariaDB's own count. */

declare(strict_types=1);

namespace Example\Tests;

final class FloodTest extends GuardTestCase
{
    public function testAFloodOfUnknownIdsIsKeptFromTheDatabaseWhileEveryRowIsServed(): void
    {
        $this->items->rebuild(self::ROWS);
        for ($row = 0; $row < 100; $row++) {
            $this->items->insert(['name' => "past the capacity $row"]);
        }

        $flood = self::unknownIds(10_000);
        $selects = $this->selectsDuring(
            fn () => $this->assertSame([], array_filter(array_map($this->items->find(...), $flood))),
        );

        $this->assertLessThanOrEqual(count($flood) / 100, $selects);
        $this->assertNoRowIsHidden(step: 1);
    }

    public function testZeroAndNegativeIdsAreKeptFromTheDatabaseToo(): void
    {
        $this->items->rebuild(self::ROWS);
        $flood = array_map(strval(...), range(-999, 0));
        $this->assertLessThanOrEqual(10, $this->selectsDuring(fn () => array_map($this->items->find(...), $flood)));
    }

    public function testWithoutAFilterEveryUnknownIdReachesTheDatabase(): void
    {
        $selects = $this->selectsDuring(fn () => array_map($this->items->find(...), self::unknownIds(100)));
        $this->assertSame(100, $selects);
    }

    public function testARowIsServedFromTheCacheTheSecondTime(): void
    {
        $row = $this->items->find('7');
        $this->assertSame(['id' => 7, 'name' => null], $row);
        $this->assertSame(0, $this->selectsDuring(fn () => $this->assertSame($row, $this->items->find('007'))));
    }
}
