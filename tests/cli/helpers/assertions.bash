# shellcheck shell=bash
# Assertions on what `exits` captured and on what the server saw.

fail() {
    echo "$*" >&2
    return 1
}

# equal WHAT ACTUAL EXPECTED
equal() {
    [[ $2 == "$3" ]] || fail "$1 is '$2', not '$3'"
}

# Stdout is exactly these lines.
prints() {
    if (($#)); then printf '%s\n' "$@"; fi | diff - out
}

# Each pattern matches some message on stderr, in any letter case. The stats are not a message.
says() {
    local pattern
    for pattern; do
        grep -v '^{' err | grep -qiE -e "$pattern" || fail "no message matches: $pattern" || return
    done
}

# lacks TEXT FILE...
lacks() {
    local status=0
    grep -aF -e "$1" "${@:2}" || status=$?
    ((status == 1)) || fail "'$1' should not be in ${*:2}"
}

# holds FILTER: the array of JSON values on stdin satisfies a jq filter.
holds() {
    local json
    json=$(cat)
    jq -es 'def times: map(.ms) | sort;
            def span: times | .[-1] - .[0];
            def gaps: times | [range(1; length) as $i | .[$i] - .[$i - 1]];
            def paths: sort_by(.ms) | map(.path);
            def to($path): map(select(.path == $path));
            length > 0 and ('"$1"')' <<<"$json" >/dev/null ||
        fail "not true: $1"$'\n'"of: ${json:0:3000}"
}

# The array of records that --json printed.
results() {
    holds "$1" <out
}

# The one JSON object on stdout.
answer() {
    holds "length == 1 and (.[0] | $1)" <out
}

# The stats, on the last line of stderr.
stats() {
    tail -n 1 err | holds ".[0] | $1"
}

# The array of requests in the server's log; see tests/server/server.c.
requests() {
    holds "$1" <requests.log
}

request_count() {
    equal "the number of requests" "$(wc -l <requests.log)" "$1"
}

# referee FILTER [WINDOW-MS]: the server's report; see tests/server/referee.h.
referee() {
    curl -sS "$URL/_report${2:+?window=$2}" | holds ".[0] | $1"
}
