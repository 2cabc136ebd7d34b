# For GitLab, as .gitlab-ci.yml. The first job fails a merge request on a regression, and lists every check among its
# tests. The second keeps a run of each commit of the default branch, and draws their history.
default:
  image: debian:bookworm
  before_script:
    - scripts/packages.sh build
    - apt-get install -y git

benchmark:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  timeout: 45m
  variables:
    GIT_DEPTH: "0" # the base may lie far back
  script:
    - scripts/benchmark.sh --junit benchmark.xml "$CI_MERGE_REQUEST_DIFF_BASE_SHA" HEAD
  artifacts:
    when: always
    paths:
      - build-benchmark/compare*
      - build-benchmark/trd/compare*
    reports:
      junit: benchmark.xml

history:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: history # one at a time, as each adds to the same cache
  cache:
    key: history
    paths:
      - history/
  script:
    - make
    - test -d history/data || build/tpctrack generate history/data --preset full-pp
    - build/tpctrack run history/data --threads 1 --runs 8 --qa -o "history/runs/$CI_COMMIT_SHA"
    - build/tpctrack trend history/runs/* -o trend
  artifacts:
    paths:
      - trend/
