#!/usr/bin/env bats

bats_require_minimum_version 1.5.0
load sources

@test "C is laid out as clang-format would" {
    sources -name '*.[ch]' | xargs -0 clang-format --dry-run --Werror
}

@test "folders include only the folders below them" {
    find src -name '*.[ch]' -exec awk -f tests/lint/layers.awk {} +
}

@test "the folder check notices an include that goes the wrong way" {
    cd "$BATS_TEST_TMPDIR"
    mkdir -p src/limit
    printf '#include "%s"\n' base/usec.h limit/rule.h store/store.h ../job/job.h >src/limit/x.c
    run awk -f "$BATS_TEST_DIRNAME/layers.awk" src/limit/x.c
    ((status == 1 && ${#lines[@]} == 2))
    [[ ${lines[0]} == "src/limit/x.c:3:"* ]]
}

# The linker would take the first from the archive and say nothing.
@test "no two files define the same symbol" {
    run -0 nm --defined-only --extern-only --just-symbols "$BUILD_DIR/libratelim.a"
    run -0 uniq -d <(sort <<<"$output")
    [[ -z $output ]]
}
