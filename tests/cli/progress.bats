#!/usr/bin/env bats
# --progress, on a real terminal.

load helpers

terminal() {
    tmux -S tmux.socket -f /dev/null "$@" 3>&-
}

# in_terminal COLUMNS SCRIPT: the terminal lasts as long as the test's own background job.
in_terminal() {
    spawn keeper sleep "$TIME_LIMIT"
    terminal new-session -d -x "$1" -y 30 bash -c \
        "(tail -s 0.1 --pid=$PID -f /dev/null; kill -HUP 0) & $2; echo ended; wait"
}

shows() {
    terminal capture-pane -p | grep . >screen && grep -qE "$1" screen
}

@test "a pause shows the counts, the quota, a countdown and an ETA by the limit" {
    printf '%s\n' false true true true true >list
    in_terminal 120 "'$RATELIM' -r 2/h list"
    wait_until shows '^2/5 .* 0 running  1 failed .* quota 0 left  ETA (1h59m|2h).*  rate limit reached: 59m'
    terminal capture-pane -ep | grep -q $'\e\\[31m1 failed'
}

@test "a list longer than the usual read-ahead gets its total" {
    seq 5000 >list
    in_terminal 100 "'$RATELIM' -r 1/h list -- true"
    wait_until shows '^1/5000 .*ETA 208d'
}

@test "the line never mixes with job output, and is gone at the end" {
    {
        echo "$(held_job first); echo out; echo err >&2"
        echo "$(held_job second); echo more >&2"
    } >list
    in_terminal 80 "'$RATELIM' --stats stats.json list"
    wait_until shows '^0/2'
    touch first.release
    wait_until shows '^1/2'
    touch second.release
    wait_until shows ended
    printf '%s\n' err out more ended | diff - screen
}

@test "a command's stderr shows at once, and what it leaves in the background is not waited for" {
    echo "echo early >&2; { $(held_job daemon); } >/dev/null & $(held_job job)" >list
    in_terminal 80 "'$RATELIM' --stats stats.json list"
    wait_until shows '^early$'
    wait_until shows '^0/1'
    touch job.release
    wait_until shows ended
    touch daemon.release
    holds '.[0].elapsed_s < '"$TIME_LIMIT" <stats.json
}

@test "the line follows the width and respects NO_COLOR" {
    printf '%s\n' false true >list
    in_terminal 120 "NO_COLOR=1 '$RATELIM' -r 1/h list"
    wait_until shows '^1/2 .*running'
    terminal capture-pane -ep >colors
    lacks $'\e' colors
    terminal resize-window -x 15
    wait_until shows '^1/2  1 failed$'
    equal "the last line" "$(tail -n 1 screen)" '1/2  1 failed'
}

@test "auto stays off when the output is piped on, and under -q" {
    echo 'sleep 0.4' >list
    in_terminal 80 "until test -e go; do sleep 0.05; done; '$RATELIM' list | cat; '$RATELIM' -q list"
    terminal pipe-pane "cat >'$PWD/raw'"
    touch go
    wait_until grep -qs ended raw
    lacks 0/1 raw
}

@test "always writes plain lines where there is no terminal" {
    held_job job >list
    spawn run "$RATELIM" --progress always list
    wait_until grep -q '^ratelim: 0/1 .* 1 running' run.err
    touch job.release
    ends 0 "$PID"
    lacks $'\e' run.err
}
