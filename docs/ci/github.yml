# The last release's report is kept in a private repository of its own. Set the variable
# BASELINE_REPOSITORY to its name, and the secret BASELINE_KEY to a deploy key that can write to it.
name: fairness
on:
  pull_request:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    env:
      FIRST_RELEASE: ${{ vars.FIRST_RELEASE }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.BASELINE_REPOSITORY || 'set/BASELINE_REPOSITORY' }}
          ssh-key: ${{ secrets.BASELINE_KEY }}
          path: baseline
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt # pins evenhand, by its wheel or its git URL

      # A missing baseline is a usage error, unless the variable FIRST_RELEASE is true.
      - name: Audit the scorer
        run: |
          compare=(--compare-with=baseline/report.json)
          if [ "$FIRST_RELEASE" = true ] && [ ! -e baseline/report.json ]; then compare=(); fi
          evenhand audit --junitxml=reports/out/junit.xml "${compare[@]}"

      # Anyone can read the summaries and artifacts of a public repository.
      - name: Show the summary
        if: ${{ !cancelled() && github.event.repository.private && hashFiles('reports/out/summary.md') != '' }}
        run: cat reports/out/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && github.event.repository.private }}
        with:
          name: fairness
          path: |
            reports/out
            !reports/out/predictions.csv

      # A pre-release, such as v2.0-rc1, is compared with the baseline and does not replace it.
      - name: Keep the report as the next baseline
        if: ${{ github.ref_type == 'tag' && !contains(github.ref_name, '-') }}
        working-directory: baseline
        run: |
          cp ../reports/out/report.json ../reports/out/report.html .
          git add report.json report.html
          git -c user.name=fairness -c user.email=fairness@example.invalid \
            commit --allow-empty --message "$GITHUB_REF_NAME"
          git push
