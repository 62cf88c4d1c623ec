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
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install -r requirements.txt # pins evenhand, by its wheel or its git URL

      # A failed download stops the job. Only a release with no report is compared with nothing.
      - name: Fetch the last release's report
        run: |
          tag=$(gh release list --exclude-drafts --limit 1 --json tagName --jq '.[].tagName')
          if [ -n "$tag" ]; then
            assets=$(gh release view "$tag" --json assets --jq '.assets[].name')
            if grep -qx report.json <<< "$assets"; then
              gh release download "$tag" --pattern report.json --dir baseline
              echo "BASELINE=baseline/report.json" >> "$GITHUB_ENV"
            fi
          fi

      - name: Audit the scorer
        run: evenhand audit --junitxml=reports/out/junit.xml ${BASELINE:+--compare-with="$BASELINE"}

      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('reports/out/summary.md') != '' }}
        run: cat reports/out/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fairness
          path: reports/out

  release:
    if: github.ref_type == 'tag'
    needs: audit
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: fairness
      - run: gh release create "$GITHUB_REF_NAME" report.json report.html --generate-notes
