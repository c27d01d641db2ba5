#!/usr/bin/env bash
# Scores the baselines and every submission that isn't scored yet, and writes site/.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")"
run=state/${SEASON:-season-1}

reviewbox run --config leaderboard.toml --out "$run" --reviewer rules quote generic >/dev/null

# One bad submission must not keep the others off the page.
status=0
for file in submissions/*.txt; do
    reference=$(tr -d '[:space:]' <"$file")
    if [[ ! $reference =~ ^oci://[^@]+@sha256:[0-9a-f]{64}$ ]]; then
        echo "$file must hold one oci://HOST/REPOSITORY@sha256:DIGEST" >&2
        status=1
        continue
    fi
    reviewbox run --config leaderboard.toml --out "$run" --reviewer "$reference" --name="$(basename "$file" .txt)" \
        >/dev/null || status=1
done

mkdir -p site
reviewbox report "$run" --hide-ground-truth --html site/index.html --json >site/leaderboard.json || status=1
exit $status
