#!/usr/bin/env bats
# Halting, breaking, sharding and rehearsing a run.

load helpers

setup_test() {
    start_server
}

@test "--halt soon starts nothing more and lets running jobs end" {
    printf '%s\n' 'until test -e failed; do sleep 0.05; done; sleep 0.5' 'touch failed; false' 'touch late' |
        exits 1 ratelim -j 2 -k --json --halt soon,fail=1
    results 'map(.status) == ["ok", "failed", "not_run"]'
}

@test "--halt now ends running jobs" {
    printf '%s\n' 'echo $$ >sleeper; exec sleep 60' 'until test -s sleeper; do sleep 0.05; done; false' |
        exits 1 ratelim --halt now,fail=1
    is_gone "$(<sleeper)"
    stats '.stopped and .jobs.ok == 0'
}

@test "--halt counts failures, or their share" {
    urls 20 '?status=404' | exits 1 ratelim -j 1 --halt soon,fail=3
    request_count 3
    { urls 10 && urls 100 '?status=404'; } | exits 1 ratelim -j 1 --halt soon,fail=50%
    stats '.jobs.ok == 10 and .jobs.failed >= 10 and .jobs.failed < 100'
}

@test "--breaker holds a key, probes it, and closes when a probe succeeds" {
    yes "$URL/?status=500&times=3&then" | head -n 8 | exits 1 ratelim -j 1 --retry 0 --breaker 2,500ms
    requests 'length == 8 and gaps[1] >= 500 and gaps[2] >= 500'
    stats '.jobs.ok == 5 and .jobs.failed == 3'
}

@test "an open breaker holds no other key" {
    { URL=$(host down) urls 5 '?status=500' && URL=$(host up) urls 5; } >list
    spawn run "$RATELIM" --per-host -j 1 --retry 0 --breaker 2,1h list
    wait_until has_lines 5 run.out
    referee '.hosts["down.localhost"].requests == 2'
}

@test "--run-for stops starting jobs, and leaves 75" {
    urls 5 | exits 75 ratelim -r 2/h --run-for 1s
    stats '.jobs.ok == 2 and .jobs.not_run == 3 and .stopped'
}

@test "shards cover the list once, whatever its order" {
    urls 60 >list
    for shard in 1 2 3; do
        exits 0 ratelim --shard "$shard/3" list
        [[ -s out ]]
    done
    requests '(paths | unique | length) == 60 and length == 60'
    sort out >third
    tac list | exits 0 ratelim --shard 3/3
    sort out | diff third -
}

@test "--dry-run prints the jobs and the expected duration, and runs nothing" {
    seq 31 | exits 0 ratelim --dry-run -r 10/m --url "$URL/{}"
    equal jobs "$(grep -c "$URL/" out)" 31
    grep -qE '\b3m' out err
    request_count 0
}

@test "--dry-run spends no shared quota" {
    echo 'touch ran' | exits 0 ratelim --dry-run --id x -r 1/h
    exits 0 ratelim try --id x -r 1/h
    [[ ! -e ran ]]
}

@test "a few bad lines do not set off a --halt by share" {
    { urls 200 && printf 'bad %s\n' 1 2; } >list
    exits 1 ratelim --halt soon,fail=10% list
    stats '.jobs.ok == 200 and .stopped == null'
}

@test "--breaker counts the failures behind redirects" {
    urls 3 '?status=302&header=Location:/x%3Fstatus%3D500' |
        exits 75 ratelim -j 1 --retry 0 --breaker 2,1h --max-wait 1s
    stats '.jobs.failed == 2 and .jobs.not_run == 1'
}
