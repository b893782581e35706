<?php

/** A real connection that runs a test's code just before or after one of the guard's scripts. */

declare(strict_types=1);

namespace Example\Tests;

use Redis;

final class InterruptedRedis extends Redis
{
    // Words that are found in just one of the scripts.
    public const ADD = "'BF.ADD', live";
    public const FILL = 'ipairs';
    public const PUBLISH = 'RENAME';

    private array $before = [];
    private array $after = [];

    public function before(string $script, callable $action): void
    {
        $this->before[$script] = $action;
    }

    public function after(string $script, callable $action): void
    {
        $this->after[$script] = $action;
    }

    public function hasActionsLeft(): bool
    {
        return $this->before !== [] || $this->after !== [];
    }

    public function eval($script, $args = [], $num_keys = 0): mixed
    {
        self::runOnce($this->before, $script);
        $reply = parent::eval($script, $args, $num_keys);
        self::runOnce($this->after, $script);
        return $reply;
    }

    private static function runOnce(array &$actions, string $script): void
    {
        foreach ($actions as $words => $action) {
            if (str_contains($script, $words)) {
                unset($actions[$words]);
                $action();
            }
        }
    }
}
