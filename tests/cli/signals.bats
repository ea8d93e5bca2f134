#!/usr/bin/env bats
# Stopping a run.

load helpers

# stops_gently SIGNAL STATUS
stops_gently() {
    printf '%s\n' "$(held_job first)" 'touch second' 'touch third' >list
    spawn run "$RATELIM" -j 1 --json list
    wait_until test -e first
    kill "-$1" "$PID"
    wait_until test -s run.err
    touch first.release
    ends "$2" "$PID"
    holds 'sort_by(.seq) | .[0].status == "ok" and all(.[1:][]; .status == "not_run")' <run.out
    tail -n 1 run.err | holds '.[0] | .stopped and .jobs.ok == 1 and .jobs.read == 1 + .jobs.not_run'
    tail -n 1 run.err | holds ".[0].jobs.read == $(wc -l <run.out)"
    [[ ! -e second && ! -e third ]]
}

@test "SIGINT starts nothing more, lets running jobs end and reports every job" {
    stops_gently INT 130
}

@test "SIGTERM does the same" {
    stops_gently TERM 143
}

@test "a second signal ends the jobs, and a child of theirs that ignores TERM" {
    echo "(trap '' TERM; echo \$BASHPID >sleeper; exec sleep 60) & wait" >list
    spawn run "$RATELIM" --json list
    wait_until test -s sleeper
    kill -INT "$PID"
    wait_until test -s run.err
    kill -INT "$PID"
    ends 130 "$PID"
    wait_until is_gone "$(<sleeper)"
    holds 'length == 1 and .[0].status != "ok"' <run.out
}

@test "a signal ends a long wait at once" {
    printf 'echo %s\n' a b >list
    spawn run "$RATELIM" -r 1/h list
    wait_until test -s run.out
    kill -TERM "$PID"
    ends 143 "$PID"
    tail -n 1 run.err | holds '.[0].jobs | .ok == 1 and .not_run == 1'
}

@test "a signal ends a wait for input" {
    mkfifo list
    exec {producer}<>list
    spawn run "$RATELIM" <list
    echo 'echo a' >&"$producer"
    wait_until test -s run.out
    kill -TERM "$PID"
    ends 143 "$PID"
    tail -n 1 run.err | holds '.[0].input_complete == false'
}
