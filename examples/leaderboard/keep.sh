#!/usr/bin/env bash
# Commits the run folders to the repository that is checked out in state/, and pushes them.
set -euo pipefail
cd "$(dirname "$0")/state"
# Without this, git would find the public repository around it.
export GIT_DIR=.git

git add --all
git diff --cached --quiet ||
    git -c user.name=leaderboard -c user.email=leaderboard@localhost commit --quiet --message "Score submissions"
git push --quiet origin HEAD
