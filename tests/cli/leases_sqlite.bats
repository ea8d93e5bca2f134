#!/usr/bin/env bats
# A slot lasts as long as its holder. The file's name picks the store.

load helpers

setup_test() {
    use_store_of_file
    export RATELIM_ID=api
}

@test "a killed holder's slot comes back, while a live one that is older keeps its own" {
    start_server
    urls 1 '?delay=100000' >list
    spawn live "$RATELIM" --key live --slots 1 -r 100/s list
    wait_for_requests 1
    spawn doomed "$RATELIM" --key doomed --slots 1 -r 100/s list
    wait_for_requests 2
    kill -KILL "$PID"
    exits 0 ratelim exec --key doomed --slots 1 -r 100/s -- true
    exits 75 ratelim exec --key live --slots 1 -r 100/s --max-wait 500ms -- true
}

is_waited_for() {
    ratelim status --key "$1" --json | holds '.[0].waiters == 1' 2>/dev/null
}

@test "a killed waiter's limit lapses, while a live one's holds" {
    for key in live doomed; do
        exits 0 ratelim try --key "$key" -r 1/h
        spawn "$key" "$RATELIM" wait --key "$key" -r 1/h
        wait_until is_waited_for "$key"
    done
    kill -KILL "$PID"
    wait_until ratelim try --key doomed -r 100/s
    exits 75 ratelim wait --key live -r 100/s --max-wait 1m
}
