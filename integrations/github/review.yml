# Copy to .github/workflows/ in a repository of kustomizations, charts, or Flux or Argo CD objects.
# Set the repository variables DRYRIG_REPOSITORY (dryrig's Git URL) and DRYRIG_REVISION (the commit to use).
name: review

on: pull_request

concurrency:
  group: dryrig-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    env:
      # A pull request's files cannot make dryrig read anything outside the checkout.
      DRYRIG_CONFINE: .
    steps:
      # The checkout is the pull request merged into its target, so its first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/dryrig
          key: dryrig-${{ runner.os }}-${{ runner.arch }}-${{ vars.DRYRIG_REVISION }}
      - name: Install dryrig
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: ${{ runner.temp }}
        env:
          REPOSITORY: ${{ vars.DRYRIG_REPOSITORY }}
          REVISION: ${{ vars.DRYRIG_REVISION }}
        run: cargo install --locked --git "$REPOSITORY" --rev "$REVISION" dryrig
      - name: Pull the charts
        run: |
          dryrig script charts . --base HEAD~1 --charts .charts > "$RUNNER_TEMP/pull.sh"
          sh "$RUNNER_TEMP/pull.sh" || echo 'Some charts could not be pulled; the report names them.'
      - name: Compare with the base
        run: |
          mkdir "$RUNNER_TEMP/review"
          dryrig diff . --base HEAD~1 --follow --charts .charts -o markdown > "$RUNNER_TEMP/review/review.md" || test $? = 1
          dryrig diff . --base HEAD~1 --follow --charts .charts -o html > "$RUNNER_TEMP/review/review.html" || test $? = 1
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: dryrig-review
          path: ${{ runner.temp }}/review
      - name: The API server would accept it
        if: ${{ !cancelled() }}
        run: dryrig validate . --follow --charts .charts -o github

  # Only this job may write, and it runs nothing of the pull request's. One from a fork gets no such token.
  comment:
    needs: review
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          name: dryrig-review
      - name: Keep one comment up to date
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          test -s review.md || echo '### dryrig could not build this change' > review.md
          run="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          { printf '<!-- dryrig -->\n\n'; cat review.md; printf '\n[The log and the whole report](%s)\n' "$run"; } > comment.md
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- dryrig -->"))) | .id'
          gh api --paginate "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --jq "$ours" > ids
          id=$(head -n 1 ids)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "repos/$GITHUB_REPOSITORY/issues/$NUMBER/comments" --field body=@comment.md
          fi
