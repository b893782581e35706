<?php

/** A MariaDB table, with the primary key `id`, behind a cache and a Bloom filter. */

declare(strict_types=1);

namespace Example;

use Generator;
use LogicException;
use PDO;
use PDOStatement;
use Redis;
use RedisException;
use Throwable;

final class GuardedTable
{
    private const CACHE_SECONDS = 60;
    private const PAGE_ROWS = 1000;

    private readonly string $quotedTable;
    private readonly SharedFilter $filter;

    /** @param string $schema The table's database. It keeps tables of one name apart in a shared Redis. */
    public function __construct(
        private readonly PDO $database,
        private readonly Redis $redis,
        private readonly string $schema,
        private readonly string $table,
        private readonly IdType $idType,
    ) {
        // A failed read must never pass for the end of the table.
        $database->setAttribute(PDO::ATTR_ERRMODE, PDO::ERRMODE_EXCEPTION);
        $this->quotedTable = self::quoted($schema) . '.' . self::quoted($table);
        $this->filter = new SharedFilter($redis, "$schema.$table:ids");
    }

    /**
     * Asks the cache, then the filter, then the database.
     *
     * @return array<array-key, mixed>|null
     */
    public function find(string $id): ?array
    {
        $item = $this->idType->item($id);
        if ($item === null) {
            return $this->select($id);
        }
        $cacheKey = "$this->schema.$this->table:row:$item";
        try {
            $cached = $this->redis->get($cacheKey);
        } catch (RedisException) {
            return $this->select($id);
        }
        if (is_string($cached)) {
            return (array) unserialize($cached, ['allowed_classes' => false]);
        }
        $row = $this->filter->mayHold($item) ? $this->select($id) : null;
        if ($row !== null) {
            try {
                $this->redis->setex($cacheKey, self::CACHE_SECONDS, serialize($row));
            } catch (RedisException) {
                return $row;
            }
        }
        return $row;
    }

    /**
     * Inserts a row, unless the filter cannot take its id.
     *
     * The add comes before the commit, so that no reader sees a row that the filter lacks. It comes
     * after the INSERT, so that a rebuild that begins too late to get the add waits for the row.
     *
     * @param array<string, int|string|null> $row
     *
     * @throws Throwable with nothing inserted.
     */
    public function insert(array $row): void
    {
        $columns = implode(', ', array_map(self::quoted(...), array_keys($row)));
        $marks = implode(', ', array_fill(0, count($row), '?'));
        $sql = "INSERT INTO $this->quotedTable ($columns) VALUES ($marks) RETURNING {$this->idType->itemSql()}";
        $this->database->beginTransaction();
        try {
            $this->filter->add((string) $this->query($sql, array_values($row))->fetchColumn());
            $this->database->commit();
        } catch (Throwable $failure) {
            if ($this->database->inTransaction()) {
                $this->database->rollBack();
            }
            throw $failure;
        }
    }

    /**
     * Builds the filter from the table, while reads and inserts go on.
     *
     * @param int $capacity The rows to expect. The filter grows past it if it must.
     *
     * @throws Throwable with the old filter still in place.
     */
    public function rebuild(int $capacity, float $errorRate = 0.001): void
    {
        $this->checkAssumptions();
        $this->filter->rebuild($this->pagesOfItems(), $capacity, $errorRate);
    }

    private function checkAssumptions(): void
    {
        $column = $this->query(
            'SELECT engine, data_type, collation_name, @@character_set_results, @@read_only
            FROM information_schema.tables JOIN information_schema.columns USING (table_schema, table_name)
            WHERE table_schema = ? AND table_name = ? AND column_name = ?',
            [$this->schema, $this->table, 'id'],
        )->fetch(PDO::FETCH_NUM);
        if (!is_array($column) || $column[0] !== 'InnoDB') {
            throw new LogicException("$this->table is not an InnoDB table with a column named id");
        }
        if (!$this->idType->suits((string) $column[1], (string) $column[2])) {
            throw new LogicException("IdType::{$this->idType->name} does not suit the column $this->table.id");
        }
        // The scan resumes from the last id that it read, so an id must survive the round trip.
        if ($column[3] !== 'utf8mb4') {
            throw new LogicException('the connection needs charset=utf8mb4');
        }
        if (!in_array((string) $column[4], ['0', 'OFF'], true)) {
            throw new LogicException('rebuild on the primary: a read-only replica may lack the latest rows');
        }
    }

    /** @return Generator<int, list<string>> */
    private function pagesOfItems(): Generator
    {
        $select = "SELECT id, {$this->idType->itemSql()} AS item FROM $this->quotedTable";
        // A locking read waits for uncommitted rows, which a plain one would pass over.
        $page = 'ORDER BY id LIMIT ' . self::PAGE_ROWS . ' LOCK IN SHARE MODE';
        $items = $this->query("$select $page", [])->fetchAll(PDO::FETCH_KEY_PAIR);
        while ($items !== []) {
            yield array_map(strval(...), array_values($items));
            $last = (string) array_key_last($items);
            $items = $this->query("$select WHERE id > ? $page", [$last])->fetchAll(PDO::FETCH_KEY_PAIR);
        }
    }

    /** @return array<array-key, mixed>|null */
    private function select(string $id): ?array
    {
        $row = $this->query("SELECT * FROM $this->quotedTable WHERE id = ?", [$id])->fetch(PDO::FETCH_ASSOC);
        return is_array($row) ? $row : null;
    }

    /** @param list<int|string|null> $values */
    private function query(string $sql, array $values): PDOStatement
    {
        $statement = $this->database->prepare($sql);
        assert($statement !== false, 'errors are exceptions');
        $statement->execute($values);
        return $statement;
    }

    private static function quoted(string $identifier): string
    {
        return '`' . str_replace('`', '``', $identifier) . '`';
    }
}
