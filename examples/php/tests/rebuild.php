<?php

/** Rebuilds in a process of its own, so that it can wait for a test's transaction. */

declare(strict_types=1);

require_once __DIR__ . '/../autoload.php';
require_once __DIR__ . '/Server.php';

$database = Example\Tests\Server::connectToMariadb((int) $argv[1]);
$redis = new Redis();
$redis->connect('127.0.0.1', (int) $argv[2]);
(new Example\GuardedTable($database, $redis, 'shop', 'items', Example\IdType::Integer))->rebuild(2000);
