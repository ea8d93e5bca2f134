# shellcheck shell=bash
# A `ratelim serve` on a free loopback port, and requests to it.

# start_serve OPTION...: sets SERVE, its URL, and SERVE_PID. SERVE_ERR names its stderr.
start_serve() {
    local name=serve$((++SERVE_COUNT))
    spawn "$name" "$RATELIM" serve --listen 0 "$@"
    export SERVE_PID=$PID SERVE_ERR=$name.err
    wait_until grep -qs 'listening on' "$SERVE_ERR"
    SERVE=http://$(sed -n 's/.*listening on //p' "$SERVE_ERR")
}

# A clean exit, so that the sanitizers look for leaks.
stop_serve() {
    kill -TERM "$SERVE_PID"
    ends 143 "$SERVE_PID"
}

# gets STATUS URL [CURL-OPTION...]: with the body in `out` and the headers in `headers`.
gets() {
    local status
    status=$(curl -gsS -m "$TIME_LIMIT" -o out -D headers -w '%{http_code}' "${@:2}")
    equal "the status of $2" "$status" "$1"
}

# header NAME: its value in the latest reply.
header() {
    tr -d '\r' <headers | sed -n "s/^$1: //Ip"
}

# statuses COUNT URL [CURL-OPTION...]: ask so many times at once, and print a status a line.
statuses() {
    curl -sS --no-progress-meter -m "$TIME_LIMIT" --parallel --parallel-immediate \
        --parallel-max 250 -o /dev/null -w '%{http_code}\n' "${@:3}" "$2?[1-$1]"
}

# Counts the lines on stdin, as in "200:3 429:2".
tally() {
    sort | uniq -c | awk '{ print $2 ":" $1 }' | paste -sd ' '
}

# metric LINE: /metrics has it, after "ratelim_".
metric() {
    curl -sS "$SERVE/metrics" >scraped
    grep -qxF "ratelim_$1" scraped
}
