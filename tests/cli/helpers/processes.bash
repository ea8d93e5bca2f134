# shellcheck shell=bash
# Running things within a time limit, and waiting for them.

# Far more than any test needs, even on a loaded machine.
TIME_LIMIT=40

ratelim() {
    timeout --kill-after=2 "$TIME_LIMIT" "$RATELIM" "$@" 3>&-
}

# exits STATUS COMMAND...: run it with its output in the files `out` and `err`.
exits() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    equal "exit status" "$status" "$1"
}

# spawn NAME COMMAND...: start it in the background, writing NAME.out and NAME.err; sets PID.
spawn() {
    # The shell would leave SIGINT ignored.
    env --default-signal "${@:2}" <&0 >"$1.out" 2>"$1.err" 3>&- &
    export PID=$!
}

# ends STATUS PID...: wait for processes that `spawn` started.
ends() {
    local pid status
    for pid in "${@:2}"; do
        status=0
        wait_until is_gone "$pid"
        wait "$pid" || status=$?
        equal "exit status" "$status" "$1"
    done
}

wait_until() {
    local deadline=$((SECONDS + TIME_LIMIT))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
        sleep 0.05
    done
}

# An orphan stays a zombie where nothing reaps it, as in many containers.
is_gone() {
    local state
    ! read -r _ _ state _ 2>/dev/null <"/proc/$1/stat" || [[ $state == Z ]]
}

has_lines() {
    [[ -e $2 ]] && (($(wc -l <"$2") >= $1))
}

# A command line that touches NAME, then runs until NAME.release exists or time is up.
held_job() {
    echo "touch $1; timeout $TIME_LIMIT sh -c 'until test -e $1.release; do sleep 0.05; done'"
}

stop_background() {
    local pid
    for pid in $(jobs -pr) $(jobs -ps); do
        kill -KILL "$pid" || continue
        wait "$pid" || true
    done 2>/dev/null
}
