# Copy to .github/workflows/ in a repository that holds dryrig.yaml and its rendered folder, manifests/.
# Set the repository variables DRYRIG_REPOSITORY (dryrig's Git URL) and DRYRIG_REVISION (the commit to use).
name: manifests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  DRYRIG_KUBE_VERSION: "1.34"

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/dryrig
          key: dryrig-${{ runner.os }}-${{ runner.arch }}-${{ vars.DRYRIG_REVISION }}
      - name: Install dryrig
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          REPOSITORY: ${{ vars.DRYRIG_REPOSITORY }}
          REVISION: ${{ vars.DRYRIG_REVISION }}
        run: cargo install --locked --git "$REPOSITORY" --rev "$REVISION" dryrig
      # --confine keeps a pull request's config away from the runner's other files and from its variables.
      - name: The rendered folder is up to date
        run: dryrig render --confine . --out-dir manifests --check
      - name: The API server would accept it
        run: dryrig validate --confine . manifests
