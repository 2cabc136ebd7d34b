# For GitHub Actions, as .github/workflows/benchmark.yml. It fails a pull request on a regression, and shows the tables
# in the job's summary.
name: benchmark
on: pull_request
permissions:
  contents: read
jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the trial merge, whose first parent is the base
      - run: scripts/packages.sh build
      - run: scripts/benchmark.sh --markdown HEAD^ HEAD | tee "$GITHUB_STEP_SUMMARY"
        shell: bash # with pipefail, so that the verdict is the step's status
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: comparison
          path: |
            build-benchmark/compare*
            build-benchmark/trd/compare*
