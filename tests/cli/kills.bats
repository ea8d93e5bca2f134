#!/usr/bin/env bats
# The output of runs that are killed or stopped, and resumed.

load helpers

kill_run() {
    kill -KILL "$PID"
    ends 137 "$PID"
}

# Leaves the output of three jobs held behind a first that has not ended. The third is large.
kill_behind_slow_job() {
    printf '%s\n' "$(held_job slow); echo slow" 'echo b | tee -a runs' 'seq 100000' 'echo d' \
        "$(held_job last)" >list
    spawn run "$RATELIM" --journal j --idempotent -j 2 -k "$@" list
    wait_until test -e last
    kill_run
    touch slow.release last.release
}

# kill_often SEED OPTION...: kill five times, each after some more requests, and then finish.
kill_often() {
    RANDOM=$1
    mkfifo silent # Keeps a run from ending before its kill.
    local before
    before=$(wc -l <requests.log)
    for _ in {1..5}; do
        local goal=$(($(wc -l <requests.log) + RANDOM % 40))
        spawn run "$RATELIM" --journal j -j 4 -o all "${@:2}" list silent
        wait_for_requests $((goal < before + 400 ? goal : before + 400))
        kill_run
    done
    exits 0 ratelim --journal j -j 4 -o all "${@:2}" list
    (($(wc -l <requests.log) - before <= 400 + 5 * 2 * 4))
}

uneven_urls() {
    seq 400 | awk -v base="$URL" '{
        print base "/" $0 "?delay=" $0 * 7 % 16 "&repeat=" ($0 % 50 ? $0 : 90000) }'
}

@test "under -k, kills leave the file as an unbroken run does" {
    start_server
    uneven_urls >list
    exits 0 ratelim -k -o whole list
    kill_often 1 -k
    cmp all whole
}

@test "without -k, the file has each result once" {
    start_server
    uneven_urls >list
    exits 0 ratelim -o whole list
    kill_often 2
    cmp <(sort all) <(sort whole)
}

@test "results held back by -k survive a kill, for a file" {
    kill_behind_slow_job -o all
    echo 'torn res' >>all
    exits 0 ratelim --journal j --idempotent -k -o all list
    { printf '%s\n' slow b && seq 100000 && echo d; } | cmp - all
    stats '.attempts == 2'
}

@test "and for a pipe" {
    kill_behind_slow_job
    ratelim --journal j --idempotent -k list | cat >all
    { printf '%s\n' slow b && seq 100000 && echo d; } | cmp - all
    exits 0 ratelim --journal j --idempotent -k list
    prints
}

@test "a held result whose job has left the list comes last" {
    kill_behind_slow_job -o all
    sed -i 2,3d list
    exits 0 ratelim --journal j --idempotent -k -o all list
    { printf '%s\n' slow d b && seq 100000; } | cmp - all
}

@test "a stop keeps the order, and leaves no record of jobs that did not run" {
    start_server
    printf '%s\n' "$URL/1" "$URL/2?status=500&then" "$URL/3" >list
    exits 75 ratelim --journal j -k --json -o all --retry-delay 1h --run-for 1s list
    holds 'all(.seq == 1)' <all
    exits 0 ratelim --journal j -k --json -o all list
    holds 'map(.body) == ["/1\n", "/2\n", "/3\n"]' <all
    request_count 4
}

@test "a failure that a killed run printed is not printed again" {
    printf '%s\n' false "$(held_job last)" >list
    spawn run "$RATELIM" --journal j --idempotent -j 1 --json -o all list
    wait_until test -e last
    kill_run
    touch last.release
    exits 1 ratelim --journal j --idempotent --json -o all list
    holds 'map(.status) == ["failed", "ok"]' <all
    stats '.jobs.failed == 1'
}

@test "an output file that changed after a kill is refused; one that is gone starts afresh" {
    printf '%s\n' 'echo a' "$(held_job last); echo b" >list
    spawn run "$RATELIM" --journal j --idempotent -j 1 -o all list
    wait_until test -e last
    kill_run
    touch last.release
    echo 'something else' >all
    exits 2 ratelim --journal j --idempotent -o all list
    says 'all is not as'
    equal file "$(<all)" 'something else'
    rm all
    exits 0 ratelim --journal j --idempotent -o all list
    equal file "$(<all)" b
}
