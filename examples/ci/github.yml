# Reviews each pull request. Copy it to .github/workflows/review.yml.
name: Review

on: pull_request

permissions:
  contents: read

# A newer push cancels a review that is under way.
concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # A pull request from a fork gets no secrets, and so no model.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      # Put the owner of reviewbox's repository in place of OWNER.
      - uses: OWNER/reviewbox@v1.1.0
        with:
          model: openai/gpt-4.1
          fail-on: P0
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
