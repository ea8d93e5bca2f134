# shellcheck shell=bash
# Private Redis servers, and the choice of store.

# redis COMMAND...: ask the server at REDIS_PORT.
redis() {
    redis-cli -h 127.0.0.1 -p "$REDIS_PORT" "$@"
}

# redis_says PATTERN COMMAND...
redis_says() {
    [[ $(redis "${@:2}" 2>&1) =~ $1 ]]
}

# start_redis [ARG...]: on a new port; sets REDIS_PORT, REDIS_URL and REDIS_PID.
start_redis() {
    REDIS_PORT=$(free_port)
    REDIS_URL=redis://127.0.0.1:$REDIS_PORT
    mkdir "redis-$REDIS_PORT"
    restart_redis "$@"
}

# Start an empty server at REDIS_PORT.
restart_redis() {
    spawn redis "${REDIS_SERVER:-redis-server}" "$@" --bind 127.0.0.1 --port "$REDIS_PORT" \
        --dir "redis-$REDIS_PORT"
    REDIS_PID=$PID
    wait_until redis_says 'PONG|NOAUTH' ping
}

kill_redis() {
    kill -KILL "$REDIS_PID"
    ends 137 "$REDIS_PID"
}

# A master, a replica and a Sentinel; sets SENTINEL_URL. The REDIS_ variables name the master.
start_sentinel() {
    start_redis --repl-diskless-sync-delay 0
    local port=$REDIS_PORT pid=$REDIS_PID
    start_redis --replicaof 127.0.0.1 "$port"
    wait_until redis_says master_link_status:up info replication
    cat >sentinel.conf <<END
sentinel monitor main 127.0.0.1 $port 1
sentinel down-after-milliseconds main 500
sentinel failover-timeout main 2000
END
    start_redis "$PWD/sentinel.conf" --sentinel
    wait_until redis_says $'master-link-status\nok' sentinel replicas main
    export SENTINEL_URL=redis+sentinel://127.0.0.1:$REDIS_PORT/main
    REDIS_PORT=$port REDIS_PID=$pid
}

# Three masters; sets CLUSTER_PORTS.
start_cluster() {
    local slots bus
    CLUSTER_PORTS=()
    for slots in 0-5460 5461-10922 10923-16383; do
        bus=$(free_port)
        start_redis --cluster-enabled yes --cluster-port "$bus"
        redis cluster addslotsrange "${slots%-*}" "${slots#*-}"
        CLUSTER_PORTS+=("$REDIS_PORT")
        redis cluster set-config-epoch "${#CLUSTER_PORTS[@]}"
        REDIS_PORT=${CLUSTER_PORTS[0]} redis cluster meet 127.0.0.1 "${CLUSTER_PORTS[-1]}" "$bus"
    done
    for REDIS_PORT in "${CLUSTER_PORTS[@]}"; do
        wait_until redis_says cluster_state:ok cluster info
    done
}

# NAME_redis.bats is a link to NAME_sqlite.bats, so that the same tests run on both stores.
use_store_of_file() {
    if [[ $BATS_TEST_FILENAME == *_redis.bats ]]; then
        start_redis
        export RATELIM_REDIS=$REDIS_URL
    fi
}

# Move the cluster slot that holds keys to another node, by the steps of a resharding.
move_used_slot() {
    local keys port from to slot
    for port in "${CLUSTER_PORTS[@]}"; do
        if (($(REDIS_PORT=$port redis dbsize) > 0)); then from=$port; else to=$port; fi
    done
    local from_id to_id
    to_id=$(REDIS_PORT=$to redis cluster myid)
    REDIS_PORT=$from
    from_id=$(redis cluster myid)
    mapfile -t keys < <(redis --scan)
    slot=$(redis cluster keyslot "${keys[0]}")
    REDIS_PORT=$to redis_says OK cluster setslot "$slot" importing "$from_id"
    redis_says OK cluster setslot "$slot" migrating "$to_id"
    redis_says OK migrate 127.0.0.1 "$to" '' 0 5000 keys "${keys[@]}"
    sleep 0.4 # Long enough for a client to be told ASK.
    for port in "$to" "$from"; do
        REDIS_PORT=$port redis_says OK cluster setslot "$slot" node "$to_id"
    done
}
