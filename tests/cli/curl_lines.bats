#!/usr/bin/env bats
# Lines of a list that call curl.
# shellcheck disable=SC2016

load helpers

setup_test() {
    touch "$HOME/.curlrc"
    start_server
    export URL REFUSED='status=429&header=Retry-After:0.05&body=no&then'
}

# A curl that fails whatever it is asked, to show which lines ran one.
break_curl() {
    mkdir bin
    cp "$(type -P false)" bin/curl
    PATH=$PWD/bin:$PATH
}

@test "a line as browsers copy it runs in process, and others run the real curl" {
    cat >list <<END
curl '$URL/1' \\
  -H 'accept: */*' \\
  -b 'a=1; b=2' \\
  --data-raw \$'{"a":"it\\'s\\u0021"}' \\
  --compressed
curl -s --tcp-nodelay $URL/2
curl -s "\$URL/3"
END
    break_curl
    exits 1 ratelim -k --json list
    results 'map(.status) == ["ok", "failed", "failed"] and .[0].stdout == "/1\n"'
    requests 'length == 1 and .[0].body == "{\"a\":\"it'\''s!\"}"'
}

@test "--no-builtin-curl or a .curlrc runs the real curl" {
    break_curl
    exits 1 ratelim --no-builtin-curl <<<"curl $URL/1"
    echo silent >"$HOME/.curlrc"
    exits 1 ratelim <<<"curl $URL/2"
    request_count 0
    exits 0 ratelim <<<"curl -q $URL/3"
}

@test "a throttled call is repeated without -f, and only the last attempt is output" {
    cat >list <<END
curl -s -d x '$URL/a?$REFUSED'
curl -s -o saved '$URL/b?$REFUSED'
curl -s --tcp-nodelay '$URL/c?$REFUSED'
curl -s "\$URL/d?\$REFUSED" | tr d D; echo once >>effects
END
    exits 0 ratelim -k list
    prints /a /c /D
    equal files "$(cat saved effects)" $'/b\nonce'
    stats '.throttled == 4 and .http_status == {"200": 4, "429": 4}'
    equal leftovers "$(ls -A tmp)" ''
}

@test "a refused line that may have had an effect is not repeated unasked" {
    local line='curl -s -d "$(echo x | tee -a effects)" "$URL/$N?$REFUSED"'
    N=1 exits 1 ratelim --json <<<"$line"
    answer '.error.class == "rate_limit" and .stdout == "no"'
    equal effects "$(cat effects)" x
    N=2 exits 0 ratelim --idempotent <<<"$line"
    prints /2
}

@test "announced quota is obeyed either way" {
    local option
    for option in -k --no-builtin-curl; do
        start_server --service github --limit 5
        urls 8 | sed 's/^/curl -s /' | exits 0 ratelim "$option"
        referee '.refused == 0 and .requests == 8'
    done
}

@test "the rate holds, and --per-host goes by the URL that is fetched" {
    urls 25 | sed 's/^/curl -s /' | exits 0 ratelim -r 10/500ms
    referee '.fullest <= 10' 500
    printf 'curl -s -e http://same.example/ %s\n' "$(host a)/1" "$(host b)/2" |
        exits 0 ratelim --per-host -r 1/h --max-wait 1s
}

@test "a template's curl is treated alike" {
    local option
    for option in -k --no-builtin-curl; do
        echo "x$option" | exits 0 ratelim "$option" -- curl -s "$URL/{}?$REFUSED"
        prints "/x$option"
    done
}

@test "a POST is not sent again when a kept connection dies" {
    printf 'curl -sS -d x %s\n' "$URL/1" "$URL/2?drop" | exits 1 ratelim -j 1 -k --json
    results '.[1].exit_code == 52'
    request_count 2
}

@test "--timeout ends a line that runs in process" {
    exits 1 ratelim --json --timeout 200ms <<<"curl -s $URL/1?delay=30000"
    answer '.error.class == "timeout"'
}

@test "certificates are checked as curl checks them" {
    start_nginx
    printf "curl -s %s $TLS_URL/static/1\n" '' -k '--cacert nginx/cert.pem' '-k -d x' >list
    break_curl
    exits 1 ratelim -k --json list
    results 'map(.exit_code) == [60, 0, 0, 0]'
}
