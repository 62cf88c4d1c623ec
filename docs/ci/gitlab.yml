# The last release's report is kept in the generic package registry of a private project, where the
# newest upload of a file is the one that is served. Set BASELINE_PROJECT_ID to that project's id,
# and add this project to its job token allowlist.
variables:
  BASELINE_URL: $CI_API_V4_URL/projects/$BASELINE_PROJECT_ID/packages/generic/fairness/latest/report.json

fairness:
  image: python:3.12
  script:
    - pip install -r requirements.txt # pins evenhand, by its wheel or its git URL
    # A missing baseline stops the job, unless the variable FIRST_RELEASE is true.
    - |
      status=$(curl --silent --location --output baseline.json --write-out '%{http_code}' \
        --header "JOB-TOKEN: $CI_JOB_TOKEN" "$BASELINE_URL")
      case "$status,$FIRST_RELEASE" in
        200,*) compare=--compare-with=baseline.json ;;
        404,true) compare= ;;
        *) echo "Fetching the last report gave HTTP $status"; exit 1 ;;
      esac
    - evenhand audit --junitxml=reports/out/junit.xml $compare
    # A pre-release, such as v2.0-rc1, does not replace the baseline.
    - |
      case "$CI_COMMIT_TAG" in
        "" | *-*) ;;
        *) curl --fail --header "JOB-TOKEN: $CI_JOB_TOKEN" \
             --upload-file reports/out/report.json "$BASELINE_URL" ;;
      esac
  artifacts:
    when: always
    access: developer
    paths: [reports/out]
    exclude: [reports/out/predictions.csv]
    reports:
      junit: reports/out/junit.xml
