# Guards any Onefold app: its cases, reference, contract and benchmarks. docs/benchmarks.md shows how to call it.
name: App

on:
  workflow_call:
    inputs:
      bin:
        description: The app's binary
        type: string
        required: true
      contract:
        description: Its committed contract snapshot, if it has one
        type: string
        default: ""
      reference:
        description: Its committed Markdown reference, if it has one
        type: string
        default: ""

permissions:
  contents: read

defaults:
  run:
    # Naming the shell turns on pipefail, without which `tee` would hide a failure.
    shell: bash

env:
  BIN: ${{ inputs.bin }}
  CONTRACT: ${{ inputs.contract }}
  REFERENCE: ${{ inputs.reference }}
  CARGO_TARGET_DIR: ${{ github.workspace }}/target

jobs:
  guard:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          # A pull request is checked out as a merge, whose first parent is its base.
          fetch-depth: 2

      - name: Build the base
        if: github.event_name == 'pull_request'
        run: |
          git checkout --quiet HEAD^
          cargo build --release --workspace --bin "$BIN"
          cp "target/release/$BIN" "$RUNNER_TEMP/base"
          git checkout --quiet "$GITHUB_SHA"

      - name: Build
        run: |
          cargo build --release --workspace --bin "$BIN"
          cp "target/release/$BIN" "$RUNNER_TEMP/app"

      - name: Run every case on every surface
        run: '"$RUNNER_TEMP/app" self check'

      - name: Check that the reference is current
        if: inputs.reference != ''
        run: '"$RUNNER_TEMP/app" self docs --out "$REFERENCE" --check'

      - name: Check the contract against its snapshot
        if: inputs.contract != ''
        run: '"$RUNNER_TEMP/app" self contract --against "$CONTRACT"'

      - name: Check that no benchmark target is missing
        run: '"$RUNNER_TEMP/app" self bench --list --check'

      - name: Compare the contract with the base's
        if: github.event_name == 'pull_request'
        continue-on-error: ${{ contains(github.event.pull_request.labels.*.name, 'breaking') }}
        run: |
          "$RUNNER_TEMP/base" self contract > "$RUNNER_TEMP/contract.json"
          "$RUNNER_TEMP/app" self contract --against "$RUNNER_TEMP/contract.json" | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Compare the benchmarks with the base's
        if: github.event_name == 'pull_request'
        run: |
          "$RUNNER_TEMP/base" self bench --json > "$RUNNER_TEMP/baseline.json"
          "$RUNNER_TEMP/app" self bench --baseline "$RUNNER_TEMP/baseline.json" --markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Run the benchmarks
        if: github.event_name != 'pull_request'
        run: '"$RUNNER_TEMP/app" self bench --markdown | tee -a "$GITHUB_STEP_SUMMARY"'
