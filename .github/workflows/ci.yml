name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "20.20"
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      # .ci/run would install it too, but only as root.
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq lzop
      - run: .ci/run
