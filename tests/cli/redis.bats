#!/usr/bin/env bats
# Ways to reach Redis, and what is kept there.

load helpers

# grants_once OPTION...: the store that the options name holds a limit of one.
grants_once() {
    exits 0 ratelim try -r 1/h "$@"
    exits 75 ratelim try -r 1/h "$@"
}

@test "every key has the prefix, expires, and hides the user's key" {
    start_redis
    grants_once --redis "$REDIS_URL" --redis-prefix mine --key ann@example.com
    redis --scan >keys
    [[ -s keys ]]
    while read -r key; do
        [[ $key == mine* ]]
        (($(redis pttl "$key") > 0))
    done <keys
    lacks ann@example.com keys
}

@test "--redis alone uses the id default" {
    start_redis
    exits 0 ratelim try -r 1/h --redis "$REDIS_URL"
    exits 75 ratelim try -r 1/h --redis "$REDIS_URL" --id default
}

@test "database numbers and Unix sockets" {
    start_redis --unixsocket "$PWD/redis.sock"
    grants_once --redis "$REDIS_URL/3"
    equal "keys in database 0" "$(redis dbsize)" 0
    grants_once --redis "unix://$PWD/redis.sock"
}

@test "passwords and ACL users" {
    start_redis --requirepass 'p@ss/1' --user ann on '>pw' '~ratelim*' +@all
    grants_once --redis "redis://:p%40ss%2F1@127.0.0.1:$REDIS_PORT"
    grants_once --redis "redis://ann:pw@127.0.0.1:$REDIS_PORT" --id other
}

@test "a rejected password exits 2 in every mode, and is never shown" {
    start_redis --requirepass right
    for mode in wait allow fail; do
        echo 'touch ran' |
            exits 2 ratelim -v -r 1/s --on-store-error "$mode" --redis "redis://:hunter2@127.0.0.1:$REDIS_PORT"
        says 'password|WRONGPASS'
        lacks hunter2 out err
    done
    [[ ! -e ran ]]
}

@test "a user who may not run scripts exits 2" {
    start_redis --user ann on '>pw' '~*' +@all -@scripting
    echo true | exits 2 ratelim -r 1/s --redis "redis://ann:pw@127.0.0.1:$REDIS_PORT"
    says 'permission|NOPERM'
}

@test "rediss:// works where hiredis has TLS, and otherwise says what to install" {
    if ! grep -q libhiredis_ssl "$RATELIM"; then
        exits 2 ratelim try -r 1/h --redis "rediss://127.0.0.1:$(free_port)"
        says 'TLS' 'hiredis'
        return
    fi
    start_server
    start_nginx
    local tls_port
    tls_port=$(free_port)
    start_redis --tls-port "$tls_port" --tls-auth-clients no \
        --tls-cert-file "$PWD/nginx/cert.pem" --tls-key-file "$PWD/nginx/key.pem"
    SSL_CERT_FILE=$PWD/nginx/cert.pem grants_once --redis "rediss://localhost:$tls_port"
}

@test "Valkey" {
    type valkey-server &>/dev/null || skip "valkey-server is not on PATH"
    REDIS_SERVER=valkey-server start_redis
    grants_once --redis "valkey://127.0.0.1:$REDIS_PORT"
}

@test "a cluster is found from any node" {
    start_cluster
    for node in "${CLUSTER_PORTS[@]}"; do
        exits 0 ratelim try -r 3/h --total-rate 9/h --key k --redis "redis://127.0.0.1:$node"
    done
    exits 75 ratelim try -r 3/h --total-rate 9/h --key k --redis "$REDIS_URL"
    for node in "${CLUSTER_PORTS[@]}"; do
        exits 0 ratelim reset --redis "redis://127.0.0.1:$node"
        exits 0 ratelim try -r 3/h --key k --cost 3 --redis "$REDIS_URL"
    done
}

@test "a limit holds over a slow link to Redis" {
    start_server
    start_redis
    start_relay "$REDIS_PORT" 10 5
    urls 30 >list
    spawn other "$RATELIM" --redis "redis://127.0.0.1:$PORT" -r 20/400ms list
    exits 0 ratelim --redis "$REDIS_URL" -r 20/400ms list
    ends 0 "$PID"
    referee '.requests == 60 and .fullest <= 20' 400
}

@test "a waiting run does not poll" {
    start_redis
    printf 'echo %s\n' a b >list
    spawn run "$RATELIM" --redis "$REDIS_URL" -r 1/h list
    wait_until test -s run.out
    redis config resetstat
    sleep 1.5
    (($(redis info stats | tr -d '\r' | sed -n 's/^total_reads_processed://p') < 10))
}
