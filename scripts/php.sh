#!/usr/bin/env bash
# Prints a folder with php, phpunit, phpcs, phpcbf and mariadbd, and unpacks Debian's packages first if need be.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$(dirname "$0")/packages.sh"

# The unpacked programs need wrappers to find the files that were unpacked with them.
debian_php() {
    local folder=$1 program
    from_debian "$@"
    mkdir "$folder/bin"
    cat >"$folder/bin/php" <<'WRAPPER'
#!/bin/sh
usr=$(dirname "$0")/../usr
export LD_LIBRARY_PATH="$(printf '%s:' "$usr"/lib/*-linux-*)$usr/lib"
case $(basename "$0") in
mariadbd) exec "$usr/sbin/mariadbd" "$@" --basedir="$usr" ;;
php?*) set -- "$usr/bin/$(basename "$0")" "$@" ;;
esac
exec "$usr"/bin/php[0-9]* -n -c "$usr/../php.ini" -d extension_dir="$(echo "$usr"/lib/php/20*)" \
    -d include_path="$usr/share/php:/usr/share/php" "$@"
WRAPPER
    chmod +x "$folder/bin/php"
    for program in phpunit phpcs phpcbf mariadbd; do
        ln -s php "$folder/bin/$program"
    done
    printf 'extension=%s\n' ctype tokenizer mbstring xml dom simplexml xmlwriter \
        igbinary redis pdo mysqlnd pdo_mysql >"$folder/php.ini"
}

# The pattern finds the packages behind php-cli, php-redis and the rest, whatever PHP's version.
install_once "$tools/php" debian_php '?name("^php[0-9.]+-(cli|common|mbstring|xml|igbinary|redis|mysql)$")?not(?virtual)' \
    phpunit php-codesniffer mariadb-server-core
echo "$tools/php/bin"
