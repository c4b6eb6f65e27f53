# Copy this to .github/workflows/, and make the job `check` a required status.
name: xledger

on: pull_request # never pull_request_target, since the job runs the change's own commands

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }} # check does the merge itself
          fetch-depth: 0
          persist-credentials: false
      - name: Install xledger
        env:
          XLEDGER_SOURCE: ${{ vars.XLEDGER_SOURCE }} # git+URL@COMMIT
        run: pipx install "$XLEDGER_SOURCE"
      # Install here whatever your tests need.
      - run: xledger check --base-ref "origin/$GITHUB_BASE_REF"
