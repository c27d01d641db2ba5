name: reviewbox
description: Reviews a pull request with any reviewer that reviewbox can benchmark, as annotations and a job summary.
branding:
  icon: check-square
  color: blue

inputs:
  reviewer:
    description: A built-in's name, a .wasm file, a command's reviewer.toml or an oci:// reference. The default is llm with a model, and else rules.
  model:
    description: The reviewer's model, such as openai/gpt-4.1. Give its key in the step's env.
  fail-on:
    description: P0, P1 or P2, to fail the step when an issue is that severe or worse.
  args:
    description: More flags of `reviewbox review`. They are split at spaces, and quotes keep words together. No shell reads them.
  range:
    description: The git range to review, such as origin/main...HEAD. The default is the pull request.
  package:
    description: What pip installs, as a requirement or the path of a wheel.
    default: reviewbox==1.1.0

outputs:
  issues:
    description: How many issues the reviewer found.
    value: ${{ steps.review.outputs.issues }}
  json:
    description: The path of a file with the review as JSON.
    value: ${{ steps.review.outputs.json }}

runs:
  using: composite
  steps:
    # Inputs travel as variables, so none becomes a part of a command line that a shell reads.
    - id: review
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/action/review.py"
      env:
        INPUT_REVIEWER: ${{ inputs.reviewer }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_RANGE: ${{ inputs.range }}
        INPUT_PACKAGE: ${{ inputs.package }}
