#!/usr/bin/env bats
# Every command, as an unprivileged user, in a bare environment, and with a standard stream closed.

load helpers

setup_test() {
    start_server
    printf '%s\n' "curl -s $URL/1" "curl -s $URL/2 | cat" >list
    ratelim -q --events events list >/dev/null
    LIMIT=(--id a -r 100/h)
}

# every_command RUNNER...: each command, started by RUNNER, succeeds and gives its answer.
every_command() {
    exits 0 "$@" -k "${LIMIT[@]}" list
    prints /1 /2
    exits 0 "$@" wrap "${LIMIT[@]}" -- curl -s "$URL/3"
    prints /3
    exits 0 "$@" wait "${LIMIT[@]}"
    exits 0 "$@" exec "${LIMIT[@]}" -- echo ran
    prints ran
    exits 0 "$@" try "${LIMIT[@]}"
    answer '.remaining == 94'
    exits 0 "$@" status "${LIMIT[@]}" --json
    answer '.remaining == 94'
    exits 0 "$@" report events
    grep -q '</html>' out
    serves "$@"
    exits 0 "$@" reset --id a
}

# serves RUNNER...
serves() {
    local port
    port=$(free_port)
    PID_FILE=$PWD/serve.pid "$@" serve --listen "$port" "${LIMIT[@]}" >serve.out 2>serve.err &
    local status=0
    wait_until curl -fs -o out "http://127.0.0.1:$port/check" || status=$?
    kill -TERM "$(<serve.pid)"
    ((status == 0))
    ends 143 $!
    answer .allowed
}

# through COMMAND...: within the time limit, and leaving its process id in PID_FILE, if that is set.
through() (
    echo "$BASHPID" >"${PID_FILE:-/dev/null}"
    exec timeout --kill-after=2 "$TIME_LIMIT" "$@" 3>&-
)

without_stdin() { through "$RATELIM" "$@" <&-; }
without_stdout() { through "$RATELIM" "$@" >&-; }
without_stderr() { through "$RATELIM" "$@" 2>&-; }

@test "under cron's environment" {
    every_command through env -i HOME="$HOME" PATH=/usr/bin:/bin "$RATELIM"
    [[ -d $HOME/.local/state/ratelim ]]
}

@test "with no HOME and no PATH" {
    every_command through env -i RATELIM_STATE_DIR=state "$RATELIM"
}

@test "as a user who owns nothing and has no home" {
    local stranger=(setpriv --reuid 54321 --regid 54321 --clear-groups)
    "${stranger[@]}" true || skip "only root can become another user"
    # That user may not be able to reach the build, or the folder of this test.
    local folder
    folder=$(mktemp -d /tmp/ratelim-test.XXXXXX)
    cp "$RATELIM" "$RATELIM-shim" list events "$folder"
    cd "$folder"
    chmod -R a+rwX .
    every_command through "${stranger[@]}" env -i RATELIM_STATE_DIR=state ./ratelim
    exits 2 through "${stranger[@]}" env -i ./ratelim try "${LIMIT[@]}"
    says '--state-dir'
    exits 74 through "${stranger[@]}" env -i HOME=/ ./ratelim try "${LIMIT[@]}"
    says 'Permission denied.*--state-dir'
    rm -r "$folder"
}

@test "with stdin closed, only a list on stdin fails" {
    every_command without_stdin
    exits 2 without_stdin
    says 'stdin: Bad file descriptor'
}

@test "with stderr closed, no message lands in a file" {
    every_command without_stderr
    echo 'echo out; echo noise >&2; false' | exits 1 without_stderr -v --journal j -o all
    equal output "$(cat all)" out
}

@test "with stdout closed, what has an answer exits 74 and the rest work" {
    exits 74 without_stdout --journal j list
    says 'Bad file descriptor'
    exits 0 without_stdout --journal j --retry-failed -k -o all list
    equal output "$(cat all)" $'/1\n/2'
    exits 74 without_stdout try "${LIMIT[@]}"
    exits 74 without_stdout status "${LIMIT[@]}"
    exits 74 without_stdout report events
    exits 0 without_stdout wait "${LIMIT[@]}"
    exits 0 without_stdout exec "${LIMIT[@]}" -- true
    exits 0 without_stdout wrap "${LIMIT[@]}" -- curl -s -o body "$URL/3"
    equal body "$(cat body)" /3
    serves without_stdout
    exits 0 without_stdout reset --id a
}
