# A GitHub Actions workflow that replays an app's flows on two simulators. It has not been run.
# Copy it to .github/workflows/, and point DEVICE_DEBUGGER_SOURCE at your copy of this project.
name: Flows
on: pull_request

jobs:
  flows:
    runs-on: macos-26
    timeout-minutes: 45
    env:
      DEVICE_DEBUGGER_SOURCE: vendor/device-debugger
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          brew install cameroncooke/axe/axe
          pip install pytest pytest-xdist "./$DEVICE_DEBUGGER_SOURCE/modules/tool-device-debugger"
      - name: Create one simulator for each worker
        run: |
          for name in flows-1 flows-2; do
            device-debugger create_sim --name "$name" --device-type "iPhone 17"
          done
      - name: Replay
        env:
          PASSWORD: ${{ secrets.TEST_ACCOUNT_PASSWORD }} # each variable that a flow declares
        run: >-
          pytest --flows flows -n 2 --flow-target flows-1 --flow-target flows-2
          --junitxml flow-reports/junit.xml
      - name: Summarise
        if: always()
        run: find flow-reports -name '*.md' -exec cat {} + >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: flow-reports
          path: flow-reports
