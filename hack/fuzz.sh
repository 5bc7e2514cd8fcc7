#!/usr/bin/env bash
# fuzz.sh FUZZTIME: run every fuzz target for so long. A failing input is saved in its package's testdata/fuzz.
set -euo pipefail
duration=$1 module=$(go list -m) work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for dir in $(git grep --untracked -l '^func Fuzz' -- '*_test.go' | xargs -n1 dirname | sort -u); do
  # `go test -fuzz` would compile every dependency again, to trace code that is not ours.
  go test -c -vet=off -gcflags "$module/...=-d=libfuzzer" -o "$work/test" "./$dir"
  (
    cd "$dir"
    for target in $(grep -ho '^func Fuzz[A-Za-z0-9_]*' ./*_test.go | cut -d' ' -f2); do
      "$work/test" -test.run '^$' -test.fuzz "^$target\$" -test.fuzztime "$duration" \
        -test.fuzzcachedir "$(go env GOCACHE)/fuzz/$module/$dir" >"$work/log" 2>&1 || { cat "$work/log"; exit 1; }
      echo "$dir $target: $(grep execs "$work/log" | tail -1)"
    done
  )
done
