#!/usr/bin/env bash
# Runs the README's command that serves the quickstart, then the first call that it suggests.
set -euo pipefail
work=$(mktemp -d)
serve=$(grep -m1 -E '^[^`#]*serve -f examples/quickstart\.yaml' README.md | sed 's/ *#.*//')

touch "$work/printed"
# As a job with a process group of its own, since `go run` does not pass signals on.
set -m
bash -c "$serve --listen 127.0.0.1:0 --data-dir $work/data" >"$work/printed" 2>&1 &
server=$!
set +m
trap 'kill -- -$server 2>/dev/null && wait $server || true; rm -rf "$work"' EXIT

until call=$(grep -m1 ' call http' "$work/printed"); do
  if ! kill -0 $server 2>/dev/null || ((SECONDS > 600)); then
    echo "$serve suggested no call:" | cat - "$work/printed" >&2
    exit 1
  fi
  sleep 0.2
done
echo "$serve"
result=$(bash -c "$call")
echo "$result"
[[ $result == *'"main"'* ]]
