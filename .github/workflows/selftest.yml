# Checks our assumptions about Apple's tools on a real Mac; see docs/selftest.md. It has not been run.
name: Selftest
on:
  workflow_dispatch:
  schedule:
    - cron: "17 5 * * 1" # weekly: the runner's Xcode changes without any commit here

permissions:
  contents: read

jobs:
  selftest:
    runs-on: macos-26
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          brew install cameroncooke/axe/axe
          pip install -c constraints.txt ./modules/tool-device-debugger
      - name: Check the assumptions
        timeout-minutes: 45
        shell: bash # which sets pipefail
        run: device-debugger selftest --project examples/weather --wait 90 --output selftest-evidence | tee table.txt
      - name: Summarise
        if: always()
        run: sed 's/^/    /' table.txt >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: selftest-evidence
          path: selftest-evidence

  example:
    runs-on: macos-26
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          brew install cameroncooke/axe/axe
          pip install -c constraints.txt ./modules/tool-device-debugger
      - name: Run the README's command
        working-directory: examples/weather
        run: |
          device-debugger verify --goal "A city can be added" \
              --steps '{"operation": "tap", "selector": "Add city"}' --expect '{"visible": "Search"}'
      - name: Replay the flow
        working-directory: examples/weather
        run: device-debugger run_flow add-city
      - name: Run the demo
        run: make demo
