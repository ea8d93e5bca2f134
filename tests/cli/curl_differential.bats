#!/usr/bin/env bats
# Random curl command lines give the same requests, output, files and exit status whether they are
# run bare, under wrap or in a list. CURL_SEED and CURL_LINES choose other lines.
# shellcheck disable=SC2016

load helpers

setup_test() {
    touch "$HOME/.curlrc"
    start_server
    echo "seed ${CURL_SEED:=1}"
    RANDOM=$CURL_SEED
    CLOSED=http://127.0.0.1:$(free_port)
    printf 'a=1\nb=2\n' >form
    printf '%s\n' 'header = "X-Config: \"1\""' '--user-agent configured' >config
}

# Append one of the arguments to LINE.
pick() {
    local choices=("$@")
    LINE+=" ${choices[RANDOM % $#]}"
}

maybe() {
    if ((RANDOM % 3 == 0)); then pick "$@"; fi
}

pick_url() {
    pick "$URL/$1" "'$URL/$1?echo=no&body=%C3%A9+x'" "$URL/$1?status=404" "--url $URL/$1/../b" \
        "'$URL/$1?status=500&body=oops'" "'$URL/$1?status=204&body='" "'$URL/$1?repeat=30000'" \
        "'$URL/$1?status=302&header=Location:/moved'" "'$URL/$1?status=307&header=Location:/moved'" \
        "'$URL/$1?status=403&header=Content-Type:text/x'" "'$URL/$1?repeat=4&half'" \
        "'$URL/$1?a\[0\]=1'" "-X PATCH $URL/$1?drop" "$CLOSED/$1"
}

# What the in-process engine takes on.
plain_line() {
    LINE=curl
    pick -s -sS '--silent --show-error' --no-progress-meter
    maybe -f --fail
    maybe -L --location
    maybe -i --include
    maybe '-X PUT' -XDELETE '--request POST'
    maybe "-H 'X-A: b c'" "-H 'Accept:' -H 'X-Empty;'" '--header "Content-Type: text/\"x\""'
    maybe '-A agent' '-e http://from.example/' "-b 'a=1; b=2'" '-u me:pw' --compressed '-m 30' --http1.1
    maybe '-d a=1' '-d a=1 --data b=2' "--data-raw @\$'it\\'s\\n\\u0021'" "--json '{\"a\":1}'" \
        "--data-binary ''"
    # With another method, -I leaves a body unread, and what curl does next hangs on timing.
    if [[ $LINE != *\ -X* && $LINE != *--request* ]] && ((RANDOM % 4 == 0)); then LINE+=' -I'; fi
    maybe "-w '%{http_code} %{size_download} %{content_type}\n'" \
        "-w '%%%{url_effective}\t%{num_redirects} %{redirect_url} %{exitcode}'"
    maybe "-o $1.saved" '-o /dev/null' '-o -'
    pick_url "$1"
}

any_line() {
    plain_line "$1"
    maybe "-D $1.headers" '-D -' --fail-with-body '-K ../config' '-r 0-1' --fail-early \
        "-w '%{urlnum} %{filename_effective}\n'" '--etag-save etag'
    if [[ $LINE != *' -I'* && ! $LINE =~ \ (-d|--data|--json) ]]; then
        maybe '-F a=b -F c=@../form' '--data-binary @../form' "-G --data-urlencode 'q=a b'"
    fi
    maybe "$URL/second" "'$URL/{a,b}/[08-09]' -o '$1.#1-#2'" "--next -s -d n=2 $URL/next" \
        "$URL/$1.remote -O" "-c $1.jar '$URL/c?header=Set-Cookie:k=v' $URL/d"
}

# generate KIND: write the list.
generate() {
    local n
    for ((n = 1; n <= ${CURL_LINES:-60}; n++)); do
        "$1" "$n"
        echo "$LINE"
    done >list
}

as_script() {
    local script='n=0; while read -r line; do
        n=$((n + 1)); eval "$line" >$n.out 2>$n.err </dev/null; echo $? >$n.status; done <../list'
    "$@" bash -c "$script"
}

as_list() {
    ratelim -j 1 -q --json "$@" ../list >../records 2>/dev/null || (($? == 1))
    local n name text
    jq -j '.seq as $n | ({out: .stdout, err: .stderr, status: "\(.exit_code)\n"} | to_entries[]) |
        "\($n)\u0000\(.key)\u0000\(.value)\u0000"' ../records |
        while read -rd '' n && read -rd '' name && IFS= read -rd '' text; do
            printf %s "$text" >"$n.$name"
        done
}

# observe FOLDER COMMAND...: run the list there, and leave the requests among its files.
observe() {
    local before
    before=$(wc -l <requests.log)
    mkdir "$1"
    (cd "$1" && "${@:2}")
    tail -n "+$((before + 1))" requests.log | jq -c 'del(.ms)' >"$1/requests"
    sed -Ei 's/^Date: .*/Date/; s/after [0-9]+ ms/after N ms/; s/-{20,}[[:alnum:]]{16,}/BOUNDARY/g' "$1"/*
}

same_as_bare() {
    observe "$@"
    diff -r bare "$1" >differences || { head -c 3000 differences && cat -n list && false; }
}

@test "plain lines give in process what the real curl gives" {
    generate plain_line
    observe bare as_script env
    same_as_bare builtin as_list
    same_as_bare wrapped as_script ratelim wrap -q --
}

@test "any line gives under wrap and in a list what the real curl gives" {
    generate any_line
    observe bare as_script env
    same_as_bare wrapped as_script ratelim wrap -q --
    same_as_bare listed as_list --no-builtin-curl
}
