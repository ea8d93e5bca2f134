#!/usr/bin/env bats
# A secret is planted in each place that takes one, and sought in all that ratelim writes.

load helpers

SECRET=madeUp0123456789secret

setup_test() {
    start_server
    mkdir written
    export XDG_STATE_HOME=$PWD/written/state
    urls 1 '?status=401' >list
    echo value >values
}

# keeps_secret STATUS ARG...
keeps_secret() {
    exits "$1" ratelim "${@:2}"
    lacks "$SECRET" -r out err written
}

# run_keeps_secret STATUS ARG...: a list run, with every output that there is.
run_keeps_secret() {
    rm -f written/journal*
    keeps_secret "$1" -v --json --retry 0 --retry-delay 1ms --id a -r 100/s --progress always \
        --journal written/journal --events written/events --stats written/stats \
        --metrics written/metrics "${@:2}"
    if [[ -s written/events ]]; then
        keeps_secret 0 report written/events
    fi
}

# The server got it in the latest request, so it was really in use.
was_sent() {
    requests ".[-1] | tostring | contains(\"$SECRET\") or contains(\"a:$SECRET\" | @base64)"
}

@test "in a login or header, from an option, a file, the config or the environment" {
    echo "Authorization: Bearer $SECRET" >header
    echo "user = a:$SECRET" >config
    echo "machine 127.0.0.1 login a password $SECRET" >"$HOME/.netrc"
    for option in "-ua:$SECRET" "-HCookie: s=$SECRET" -H@header --config=config --netrc \
        '-HX-Note: {env.API_TOKEN}'; do
        API_TOKEN=$SECRET run_keeps_secret 1 "$option" list
        was_sent
    done
}

@test "in a template, a record or a key" {
    printf 'name,token\nann,%s\n' "$SECRET" >table.csv
    jq -Rc --arg s "$SECRET" '{url: ., headers: {"X-Api-Key": $s}, body: {password: $s}}' list >posts
    run_keeps_secret 1 --url "$URL/{name}?status=401&token={token}" --key '{token}' table.csv
    was_sent
    run_keeps_secret 1 --url "$(<list)" --data "password=$SECRET&a={}" values
    was_sent
    run_keeps_secret 1 posts
    was_sent
    keeps_secret 0 --dry-run posts
    keeps_secret 0 try --id b -r 1/h --key "$SECRET"
    keeps_secret 0 status --id b
}

@test "in a variable that a template puts where nothing names it" {
    export BOT_TOKEN=12:$SECRET
    run_keeps_secret 1 --url "$URL/bot{env.BOT_TOKEN}/{}?status=401&body=no" values
    was_sent
    run_keeps_secret 1 values -- false '{env.BOT_TOKEN}' '{}'
    keeps_secret 0 --dry-run --url "$URL/{}?k={env.BOT_TOKEN}" values
}

@test "in the address of a proxy, a quota source or Redis, even a malformed one" {
    local closed
    closed=127.0.0.1:$(free_port)
    for proxy in "http://a:$SECRET@$closed" "odd://a:$SECRET@$closed" "a:$SECRET@127.0.0.1:99999"; do
        run_keeps_secret 1 --proxy "$proxy" list
    done
    http_proxy=$proxy run_keeps_secret 1 list
    run_keeps_secret 1 --quota-url "$URL/quota?status=401&token=$SECRET" list
    run_keeps_secret 1 --quota-cmd "TOKEN=$SECRET /nonexistent" list
    keeps_secret 69 try -r 1/s --redis "redis://:$SECRET@$closed"
    keeps_secret 2 try -r 1/s --redis "redis://:$SECRET/x@$closed"
}

@test "in an option, config line or job that is mistyped" {
    keeps_secret 2 "--usr=a:$SECRET" list
    keeps_secret 2 -u "$SECRET" list
    keeps_secret 2 -H "Authorization Bearer $SECRET" list
    keeps_secret 2 "$URL/?token=$SECRET"
    keeps_secret 2 --config <(echo "Authorization: Bearer $SECRET") list
    echo "{\"url\":\"$URL\",\"headers\":{\"Authorization\":$SECRET}}" >jobs.jsonl
    run_keeps_secret 1 jobs.jsonl
    printf 'true\nexport TOKEN=%s\n' "$SECRET" >script
    run_keeps_secret 1 script
}

@test "a hook is not told it" {
    urls 1 "?token=$SECRET&status=429&header=Retry-After:0.1&then" >list
    run_keeps_secret 0 --key '{}' --on-limit 'cat >hook; mv hook written' list
    wait_until test -s written/hook
    lacks "$SECRET" written/hook
}

@test "what a script keeps in a file reaches no process's arguments" {
    need_ptrace
    printf '%s\n' "header = \"X-Api-Key: $SECRET\"" "url = \"$URL/[1-2]?token=$SECRET\"" >curlrc
    exits 0 traced -f -s 4096 -e trace=execve -- wrap -v --events written/events -- curl -sK curlrc
    prints /1 /2
    was_sent
    lacks "$SECRET" -r trace err written
}
