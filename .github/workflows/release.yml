# Builds self-contained binaries for a version tag and attaches them to its release, with the manual and the man pages.
# The Linux ones are fully static.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: windows-2022, target: x86_64-pc-windows-msvc, ending: .exe}
    runs-on: ${{ matrix.runner }}
    defaults:
      run: {shell: bash}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: dryrig${{ matrix.ending }}
    steps:
      - uses: actions/checkout@v4
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - if: runner.os == 'Windows'
        run: echo 'RUSTFLAGS=-C target-feature=+crt-static' >> "$GITHUB_ENV"
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          cargo +stable build --locked --release --target "$TARGET"
          cp "target/$TARGET/release/$PROGRAM" .
          "./$PROGRAM" render fixtures/apps/guestbook > /dev/null
          "./$PROGRAM" man --out-dir man/man1
          tar -czf "dryrig-$GITHUB_REF_NAME-$TARGET.tar.gz" "$PROGRAM" LICENSE README.md docs integrations man
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dryrig-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum dryrig-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes dryrig-*.tar.gz SHA256SUMS
