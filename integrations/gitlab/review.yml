# Include this in .gitlab-ci.yml, in a repository of kustomizations, charts, or Flux or Argo CD objects.
# Set these CI/CD variables:
#   DRYRIG_IMAGE          an image with dryrig, helm, git, curl and jq
#   DRYRIG_COMMENT_TOKEN  a project access token with the Reporter role and the api scope; without it, no comment is made
dryrig-review:
  image: $DRYRIG_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  resource_group: dryrig-review-$CI_MERGE_REQUEST_IID
  variables:
    # A merge request's files cannot make dryrig read anything outside the checkout.
    DRYRIG_CONFINE: .
  script:
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - git cat-file -e "$base" || git fetch --depth=1 origin "$base"
    - rm -rf .dryrig-review && mkdir .dryrig-review
    - dryrig script charts . --base "$base" --charts .charts > .dryrig-review/pull.sh
    - sh .dryrig-review/pull.sh || echo 'Some charts could not be pulled; the report names them.'
    - failed=0
    - dryrig diff . --base "$base" --follow --charts .charts -o markdown > .dryrig-review/review.md || test $? = 1 || failed=1
    - dryrig diff . --base "$base" --follow --charts .charts -o html > .dryrig-review/review.html || test $? = 1 || failed=1
    - dryrig validate . --follow --charts .charts -o junit > .dryrig-review/junit.xml || failed=1
    - test "$failed" = 0
  after_script:
    - |
      test -n "$DRYRIG_COMMENT_TOKEN" || exit 0
      mkdir -p .dryrig-review && cd .dryrig-review
      test -s review.md || echo '### dryrig could not build this change' > review.md
      { printf '<!-- dryrig -->\n\n'; cat review.md; printf '\n[The log and the whole report](%s)\n' "$CI_JOB_URL"; } > comment.md
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $DRYRIG_COMMENT_TOKEN" "$@"; }
      notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      author=$(api "$CI_API_V4_URL/user" | jq .id)
      ours='map(select(.author.id == $author and (.body | startswith("<!-- dryrig -->")))) | .[0].id // empty'
      id=$(api "$notes?per_page=100&order_by=updated_at" | jq --argjson author "$author" "$ours")
      if [ -n "$id" ]; then
        api --request PUT --data-urlencode body@comment.md --output /dev/null "$notes/$id"
      else
        api --request POST --data-urlencode body@comment.md --output /dev/null "$notes"
      fi
  artifacts:
    when: always
    expose_as: dryrig review
    paths: [.dryrig-review/review.html]
    reports:
      junit: .dryrig-review/junit.xml
