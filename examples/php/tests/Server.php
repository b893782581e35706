<?php

/** A Redis or MariaDB process on a loopback port, in a folder of its own. */

declare(strict_types=1);

namespace Example\Tests;

use PDO;
use RuntimeException;

final class Server
{
    public readonly int $port;
    private readonly string $folder;
    private array $command;
    private string $readyLine;
    private $process = null;

    private function __construct()
    {
        $listener = stream_socket_server('tcp://127.0.0.1:0');
        $this->port = (int) explode(':', stream_socket_get_name($listener, false))[1];
        fclose($listener);
        $this->folder = sys_get_temp_dir() . '/guard-' . bin2hex(random_bytes(8));
        mkdir($this->folder);
    }

    public function __destruct()
    {
        $this->kill();
        exec('rm -r ' . escapeshellarg($this->folder));
    }

    public static function redis(string ...$options): self
    {
        $server = new self();
        $server->command = [
            getenv('IRONBLOOM_SERVER'), '--bind', '127.0.0.1', '--port', $server->port, '--save', '',
            '--repl-diskless-sync-delay', '0', '--loadmodule', getenv('IRONBLOOM_SO'), ...$options,
        ];
        $server->readyLine = 'Ready to accept connections';
        return $server->start();
    }

    public static function mariadb(): self
    {
        $server = new self();
        $server->command = [
            'mariadbd', '--no-defaults', "--datadir=$server->folder", '--socket=socket', '--skip-grant-tables',
            '--bind-address=127.0.0.1', "--port=$server->port", '--innodb-flush-log-at-trx-commit=0',
            '--innodb-log-file-size=8M', '--user=' . exec('id -un'),
        ];
        $server->readyLine = 'ready for connections';
        mkdir("$server->folder/shop");
        return $server->start();
    }

    public static function connectToMariadb(int $port): PDO
    {
        return new PDO("mysql:host=127.0.0.1;port=$port;dbname=shop;charset=utf8mb4", 'root');
    }

    public static function waitUntil(callable $condition): void
    {
        for ($deadline = time() + 60; !$condition(); usleep(10_000)) {
            if (time() > $deadline) {
                throw new RuntimeException('gave up waiting');
            }
        }
    }

    public function start(): self
    {
        $log = "$this->folder/log";
        $this->process = proc_open($this->command, [1 => ['file', $log, 'w'], 2 => ['redirect', 1]], $_, $this->folder);
        self::waitUntil(fn () => proc_get_status($this->process)['running']
            ? str_contains(file_get_contents($log), $this->readyLine)
            : throw new RuntimeException(file_get_contents($log)));
        return $this;
    }

    public function kill(): self
    {
        if ($this->process !== null) {
            proc_terminate($this->process, 9);
            proc_close($this->process);
            $this->process = null;
        }
        return $this;
    }
}
