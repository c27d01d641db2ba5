name: Leaderboard

on:
  push:
    branches: [main]
  workflow_dispatch:

concurrency: leaderboard

permissions:
  contents: read

jobs:
  score:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # What was scored and paid for lives in a private repository, since a cache expires.
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.STATE_REPOSITORY }}
          ssh-key: ${{ secrets.STATE_DEPLOY_KEY }}
          path: state
      # Only what can be fetched again, and says nothing of the dataset.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/bin/reviewbox
            ~/.cache/huggingface/hub/models--*
          key: reviewbox-${{ vars.REVIEWBOX_REVISION }}
      - name: Install reviewbox
        run: command -v reviewbox || cargo install --locked --git "$REPOSITORY" --rev "$REVISION" reviewbox
        env:
          REPOSITORY: ${{ vars.REVIEWBOX_REPOSITORY }}
          REVISION: ${{ vars.REVIEWBOX_REVISION }}
      - name: Score
        run: ./score.sh || { echo "::warning::A submission was refused or is unfinished"; test -s site/index.html; }
        env:
          SEASON: ${{ vars.SEASON }}
      - name: Keep what was scored
        if: always()
        run: ./keep.sh
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    needs: score
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
    steps:
      - uses: actions/deploy-pages@v4
