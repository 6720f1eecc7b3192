#!/usr/bin/env bash
# Builds jlat and its worker from the action's own sources, into one folder that the action caches.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$RUNNER_TEMP/jlat

if ! command -v julia > /dev/null; then
    echo "::error title=jlat::there is no julia on PATH; add a step with julia-actions/setup-julia before this one"
    exit 2
fi

case $1 in
locate)
    # The cache key is a hash of the sources, since a ref such as `main` names other sources over time.
    sources=$(find Cargo.toml Cargo.lock build.rs src julia -type f | LC_ALL=C sort | git hash-object --stdin-paths)
    key=$({ echo "$sources ${ImageOS:-}"; julia --version; } | git hash-object --stdin)
    printf '%s\n' "folder=$folder" "key=jlat-$RUNNER_OS-$RUNNER_ARCH-$key" >> "$GITHUB_OUTPUT"
    ;;
build)
    if [ ! -x "$folder/bin/jlat" ]; then
        cargo install --locked --path . --root "$folder" --target-dir "$RUNNER_TEMP/jlat-target"
    fi
    JLAT_CACHE_DIR=$folder/cache "$folder/bin/jlat" doctor
    # The worker's sources and build files are far larger than the worker, so they are kept out of the cache.
    rm -rf "$folder"/cache/worker-*/{source,target}
    echo "$folder/bin" >> "$GITHUB_PATH"
    ;;
esac
