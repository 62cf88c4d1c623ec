# Every Monday, audit all the responses of the test window so far. evenhand.toml names the data and
# has `period = "date"`. Nothing is kept between runs.
name: fairness over time
on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  watch:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt # pins evenhand, by its wheel or its git URL
      - run: ./fetch-responses # your own script, which reads them from protected storage

      # Exit code 5, for an early warning, fails the job too, so that somebody is told.
      - run: evenhand audit

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && github.event.repository.private }}
        with:
          name: fairness
          path: |
            reports/out
            !reports/out/predictions.csv
