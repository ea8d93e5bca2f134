#!/usr/bin/env bats
# The command line and the configuration file.

load helpers

@test "--help and --version go to stdout" {
    exits 0 ratelim --help
    grep -q -e --rate out
    exits 0 ratelim --version
    grep -qE '^ratelim [0-9]+\.[0-9]+' out
}

@test "a mistyped option gets a suggestion" {
    exits 2 ratelim --keep-ordre
    says '--keep-ordre' '--keep-order'
    prints
}

@test "a rate without a period is refused with an example" {
    exits 2 ratelim --rate 20
    says 'period' '20/s'
}

@test "a bad value is named, and nothing runs" {
    echo 'touch ran' >list
    for option in rate=0/s rate=-1/s rate=5/fortnight rate=99999999999999999999/s jobs=0 jobs=many \
        burst=0 algorithm=leaky timeout=soon retry=-1 input-format=xml shard=3/2 shard=0/2 \
        halt=never-ever reserve=150% 'throttle-match=(' on-store-error=ignore rate-for=5/s; do
        exits 2 ratelim "--$option" list
        says "--${option%%=*}"
    done
    [[ ! -e ran ]]
}

@test "an unreadable input is named, and nothing runs" {
    echo 'touch ran' >list
    exits 2 ratelim list missing.txt
    says 'missing.txt.*no such file'
    mkdir folder
    exits 2 ratelim folder
    says 'folder.*directory'
    [[ ! -e ran ]]
}

@test "the one-shot commands need an id and a limit" {
    for command in wait try reset; do
        exits 2 ratelim "$command"
        says '--id'
    done
    exits 2 ratelim try --id new
    says '--rate'
}

@test "a section of the configuration applies under its id only" {
    mkdir -p "$XDG_CONFIG_HOME/ratelim"
    printf '%s\n' '[sms]' 'rate = 7/h' >"$XDG_CONFIG_HOME/ratelim/config"
    exits 0 ratelim try --id sms
    answer '.limit == 7'
    exits 2 ratelim try --id mail
}

@test "options beat the environment, which beats the file" {
    printf '%s\n' '[a]' 'rate = 1/h' 'state-dir = from-file' '[b]' 'rate = 2/h' >config
    RATELIM_ID=a exits 0 ratelim try --config config --id b
    answer '.limit == 2'
    RATELIM_ID=a RATELIM_STATE_DIR=from-env exits 0 ratelim try --config config -r 3/h
    answer '.limit == 3'
    [[ -d from-env && ! -e from-file ]]
}

@test "an unknown key in the configuration is reported with its file and line" {
    printf '%s\n' '[a]' 'rate = 1/h' 'raet = 2/h' >my.ini
    exits 2 ratelim try --config my.ini --id a
    says 'my.ini:3.*raet'
    exits 2 ratelim try --config missing.ini --id a -r 1/s
    says missing.ini
}
