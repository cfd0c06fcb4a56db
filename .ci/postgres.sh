# Source this to run the database tests on a real PostgreSQL too. It installs the server if need be, starts
# a throwaway one on a free loopback port, exports SEEDSTATION_TEST_POSTGRES, and stops it when the shell exits.
# A caller with an EXIT trap of its own sets it afterwards, and calls stop_postgres from it.

find_postgres() {
    postgres_bin=$(dirname "$(command -v initdb || ls -d /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1)")
    [ -x "$postgres_bin/initdb" ]
}

install_postgres() {
    postgres_sudo=$([ "$(id -u)" = 0 ] || echo "sudo -n")
    $postgres_sudo apt-get update -qq &&
        $postgres_sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
}

# The server refuses to run as root.
as_postgres_owner() {
    if [ "$(id -u)" = 0 ]; then (cd / && env PATH="$PATH:/usr/sbin:/sbin" runuser -u nobody -- "$@"); else "$@"; fi
}

stop_postgres() {
    as_postgres_owner "$postgres_bin/pg_ctl" -D "$postgres_folder/data" -m immediate stop >/dev/null 2>&1 || true
    rm -rf "$postgres_folder"
}

start_postgres() {
    if ! find_postgres && ! { install_postgres && find_postgres; }; then
        echo "PostgreSQL is missing and could not be installed. Install it and put initdb on the PATH." >&2
        return 1
    fi
    # Not under TMPDIR, which may be a folder that only root can enter.
    postgres_folder=$(mktemp -d /tmp/seedstation-postgres.XXXXXX)
    trap stop_postgres EXIT
    postgres_password=$(python3 -c 'import secrets; print(secrets.token_hex(12))')
    postgres_port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    echo "$postgres_password" >"$postgres_folder/password"
    if [ "$(id -u)" = 0 ]; then chown -R nobody "$postgres_folder"; fi
    as_postgres_owner "$postgres_bin/initdb" -D "$postgres_folder/data" -U seedstation -E UTF8 --no-locale --no-sync \
        -A scram-sha-256 --pwfile "$postgres_folder/password" >/dev/null || return 1
    as_postgres_owner "$postgres_bin/pg_ctl" -D "$postgres_folder/data" -l "$postgres_folder/log" -w start \
        -o "-p $postgres_port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off" >/dev/null ||
        { cat "$postgres_folder/log" >&2; return 1; }
    export SEEDSTATION_TEST_POSTGRES="postgresql://seedstation:$postgres_password@127.0.0.1:$postgres_port/postgres"
}

start_postgres
