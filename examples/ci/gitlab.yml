# Reviews each merge request. Copy these jobs into .gitlab-ci.yml, and add OPENAI_API_KEY as a masked CI/CD variable.
review:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    # Until a release is published, name a wheel that you made.
    - pip install reviewbox==1.1.0
  script:
    # A merged results pipeline checks out a merge, and names the branch's own commit in the first variable.
    - head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}
    - >
      reviewbox review "$CI_MERGE_REQUEST_DIFF_BASE_SHA..$head" --title "$CI_MERGE_REQUEST_TITLE"
      --model openai/gpt-4.1 --fail-on P0 --also gitlab=quality.json
  artifacts:
    when: always
    reports:
      codequality: quality.json

# GitLab shows what a merge request's report adds to the target branch's, so that branch needs one too.
review-baseline:
  image: python:3.12
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - echo '[]' > quality.json
  artifacts:
    expire_in: never
    reports:
      codequality: quality.json
