# The last release's report is kept in the project's generic package registry, where the newest
# upload of a file is the one that is served.
variables:
  BASELINE_URL: $CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/fairness/latest/report.json

fairness:
  image: python:3.12
  script:
    - pip install -r requirements.txt # pins evenhand, by its wheel or its git URL
    # Only a 404, before the first release, is compared with nothing. Any other error stops the job.
    - |
      status=$(curl --silent --location --output baseline.json --write-out '%{http_code}' \
        --header "JOB-TOKEN: $CI_JOB_TOKEN" "$BASELINE_URL")
      case "$status" in
        200) compare=--compare-with=baseline.json ;;
        404) compare= ;;
        *) echo "Fetching the last report gave HTTP $status"; exit 1 ;;
      esac
    - evenhand audit --junitxml=reports/out/junit.xml $compare
    - |
      if [ -n "$CI_COMMIT_TAG" ]; then
        curl --fail --header "JOB-TOKEN: $CI_JOB_TOKEN" \
          --upload-file reports/out/report.json "$BASELINE_URL"
      fi
  artifacts:
    when: always
    paths: [reports/out]
    reports:
      junit: reports/out/junit.xml
