#!/usr/bin/env bats
# wait, try, exec, status and reset. The file's name picks the store.

load helpers

setup_test() {
    use_store_of_file
    export RATELIM_ID=api
}

has_waiter() {
    ratelim status --json | holds '.[0].waiters | if type == "array" then length else . end > 0' 2>/dev/null
}

@test "try prints its decision, and a later process remembers what was spent" {
    exits 0 ratelim try -r 2/h
    answer '.allowed and .limit == 2 and .remaining == 1 and .retry_after_ms == 0
            and (.time_ms / 1000 - now | fabs) < 60 and .reset_ms > .time_ms and (.token | length) > 0'
    mv out first
    exits 0 ratelim try -r 2/h
    cat first out | holds '.[0].token != .[1].token and .[1].remaining == 0'
    exits 75 ratelim try -r 2/h
    answer '.allowed == false and .remaining == 0 and .retry_after_ms > 3500000'
}

@test "every algorithm grants its limit and no more" {
    for algorithm in window bucket fixed; do
        local try=(ratelim try --id "$algorithm" --algorithm "$algorithm" -r 5/365d)
        exits 0 "${try[@]}" --cost 3
        exits 75 "${try[@]}" --cost 3
        exits 0 "${try[@]}" --cost 2
        exits 75 "${try[@]}"
    done
}

@test "of thirty at once, exactly the limit is granted" {
    seq 30 | xargs -P 30 -I{} timeout "$TIME_LIMIT" "$RATELIM" try -r 10/h --store-timeout 30s >out || true
    results 'length == 30 and (map(select(.allowed)) | length) == 10'
}

@test "ids and keys are apart, whatever bytes they hold" {
    for name in a '../../a' '{a}' $'a\n\xff *'; do
        exits 0 ratelim try -r 1/h --id "$name"
        exits 75 ratelim try -r 1/h --id "$name"
        exits 0 ratelim try -r 1/h --key "$name"
        exits 75 ratelim try -r 1/h --key "$name"
    done
    [[ ! -e $HOME/a ]]
}

@test "the limit is remembered, and changing it forgets nothing spent" {
    exits 0 ratelim try -r 3/h --cost 2
    exits 0 ratelim try
    exits 75 ratelim try
    exits 0 ratelim try -r 5/h
    answer '.limit == 5 and .remaining == 1'
}

@test "wait blocks until its turn" {
    local start=${EPOCHREALTIME/./}
    for _ in 1 2 3; do
        exits 0 ratelim wait -r 1/300ms
    done
    ((${EPOCHREALTIME/./} - start >= 600000))
    prints
}

@test "wait gives up at once when its turn is beyond --max-wait" {
    exits 0 ratelim wait -r 1/h
    exits 75 ratelim wait -r 1/h --max-wait 10m
}

@test "a cost above the whole limit is an error, not an endless wait" {
    exits 2 ratelim wait -r 5/s --cost 6
    says cost
}

@test "a signal cancels wait, which spends nothing" {
    exits 0 ratelim try -r 3/h --cost 2
    spawn waiter "$RATELIM" wait -r 3/h --cost 2
    wait_until has_waiter
    kill -TERM "$PID"
    ends 143 "$PID"
    exits 0 ratelim try -r 3/h
}

@test "exec leaves the child its stdio, arguments and exit status" {
    # shellcheck disable=SC2016
    echo in | exits 7 ratelim exec -r 2/h -- sh -c 'cat; echo "$0" >&2; exit 7' '{#}'
    prints in
    equal stderr "$(<err)" '{#}'
    exits 127 ratelim exec -r 2/h -- no-such-program
    exits 75 ratelim exec -r 1/h --max-wait 1s -- touch ran
    [[ ! -e ran ]]
}

@test "exec passes a signal on to the child" {
    spawn run "$RATELIM" exec -r 1/h --slots 1 -- \
        bash -c 'trap "exit 9" TERM; touch ready; for _ in {1..400}; do sleep 0.1; done'
    wait_until test -e ready
    kill -TERM "$PID"
    ends 9 "$PID"
}

@test "status shows the quota and spends none" {
    exits 0 ratelim try -r 50/h --cost 8
    exits 0 ratelim status
    grep -qw 42 out
    grep -qw 50 out
    exits 0 ratelim status --json
    answer '.limit == 50 and .remaining == 42 and .reset_ms / 1000 > now'
}

@test "reset forgets one key, or the whole id" {
    for key in a b; do
        exits 0 ratelim try -r 1/h --key "$key"
    done
    exits 0 ratelim try -r 1/h --id other
    exits 0 ratelim reset --key a
    exits 0 ratelim try -r 1/h --key a
    exits 75 ratelim try -r 1/h --key b
    exits 0 ratelim reset
    exits 0 ratelim try -r 1/h --key b
    exits 75 ratelim try -r 1/h --id other
}
