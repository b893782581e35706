<?php

/** Loads the guard. With Composer, map the namespace to src/ instead. */

declare(strict_types=1);

require_once __DIR__ . '/src/GuardedTable.php';
require_once __DIR__ . '/src/IdType.php';
require_once __DIR__ . '/src/SharedFilter.php';
