<?php

declare(strict_types=1);

require_once __DIR__ . '/../autoload.php';
require_once __DIR__ . '/GuardTestCase.php';
require_once __DIR__ . '/InterruptedRedis.php';
require_once __DIR__ . '/Server.php';
