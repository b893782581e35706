<?php

/** Gives all ids that MariaDB treats as equal the same item in the filter. */

declare(strict_types=1);

namespace Example;

enum IdType
{
    /** `7`, `007` and `7 ` find the same row. */
    case Integer;

    /** In utf8mb4_general_ci, `rene`, `RENE ` and `René` find the same row. */
    case Text;

    /** SQL for the item of a stored row. MariaDB computes it, so it is right for any id. */
    public function itemSql(): string
    {
        return match ($this) {
            self::Integer => 'id + 0',
            self::Text => 'WEIGHT_STRING(RTRIM(id))',
        };
    }

    /** The item of an id that is asked for, or null where only MariaDB knows, as for `7e0` or `é`. */
    public function item(string $id): ?string
    {
        return match ($this) {
            self::Integer => preg_match('/\A *(-?)0*([0-9]{1,20}) *\z/', $id, $match) === 1
                ? ($match[2] === '0' ? '0' : $match[1] . $match[2])
                : null,
            // The weight of an ASCII character is its upper case in two bytes.
            self::Text => preg_match('/\A[ -~]*\z/', $id) === 1
                ? preg_replace('/./', "\0\$0", strtoupper(rtrim($id, ' ')))
                : null,
        };
    }

    /** Whether the two functions above agree on a column, as information_schema describes it. */
    public function suits(string $dataType, string $collation): bool
    {
        return match ($this) {
            self::Integer => in_array($dataType, ['tinyint', 'smallint', 'mediumint', 'int', 'bigint'], true),
            self::Text => $dataType === 'varchar' && $collation === 'utf8mb4_general_ci',
        };
    }
}
