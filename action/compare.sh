#!/usr/bin/env bash
# Profiles the base and the head of a change, and reports the difference to GitHub. Its status is that of `jlat check`.
set -euo pipefail

fail() {
    echo "::error title=jlat::$1"
    exit 2
}

cd "$INPUT_PROJECT" || fail "the project's folder does not exist; check the input \`project\`"
prefix=$(git rev-parse --show-prefix) || fail "there is no Git repository; add a step with actions/checkout"

if [ -n "$INPUT_SCRIPT" ]; then
    [ -f "$INPUT_SCRIPT" ] || fail "the input \`script\` names no file; give its path from the project's folder"
    program=(-- "$INPUT_SCRIPT")
elif [ -n "$INPUT_CODE" ]; then
    program=(-e "$INPUT_CODE")
else
    # The package's name comes before the first table of the TOML file.
    name=$(cat JuliaProject.toml Project.toml 2> /dev/null |
        sed -nE "/^\[/q; s/^ *name *= *[\"']([^\"']+)[\"'].*/\1/p" || true)
    [ -n "$name" ] || fail "the project is not a package; say what to profile with the input \`script\` or \`code\`"
    program=(-e "using $name")
fi

# Prints the head's base commit. A pull request is checked out as a merge, whose first parent is its current target.
default_base() {
    if [ -n "${PULL_REQUEST_BASE:-}" ] && [ "$(git rev-parse HEAD)" != "${GITHUB_SHA:-}" ]; then
        echo "$PULL_REQUEST_BASE"
    else
        # A shallow clone hides a commit's parents from `rev-parse`, but its text still names them.
        git cat-file commit HEAD | sed -n '/^$/,$d; s/^parent //p' | sed -n 1p
    fi
}

# Prints the commit that a name means, fetching it if the clone lacks it.
commit_of() {
    git rev-parse --quiet --verify --end-of-options "$1^{commit}" && return
    local options=(--quiet --no-tags)
    if [ "$(git rev-parse --is-shallow-repository)" = true ]; then options+=(--depth=1); fi
    git fetch "${options[@]}" -- origin "$1" && git rev-parse 'FETCH_HEAD^{commit}'
}

# Profiles the project in the current folder. A run that precompiles compiles more, so that is done first.
profile() {
    echo "::group::Profiling the $1"
    local status=0
    "${JLAT_JULIA:-julia}" --project=. -e "$INPUT_PREPARE" &&
        jlat profile --project=. --timeout "$INPUT_TIMEOUT" -o "$profiles/$1" "${program[@]}" > /dev/null || status=$?
    echo "::endgroup::"
    return "$status"
}

scratch=$(mktemp -d "$RUNNER_TEMP/jlat-compare.XXXXXX")
profiles=$scratch/profiles
echo "profiles=$profiles" >> "$GITHUB_OUTPUT"

base=${INPUT_BASE:-$(default_base)}
has_base=false
if [ -n "$base" ]; then
    commit=$(commit_of "$base") || fail "the base cannot be fetched; check the input \`base\`, or use \`fetch-depth: 0\`"
    git worktree add --quiet --detach "$scratch/base" "$commit"
    trap 'git worktree remove --force "$scratch/base"' EXIT
    if (cd "$scratch/base/$prefix" && profile base); then has_base=true; fi
fi
profile head || [ -f "$profiles/head/profile.jlat" ] || fail "the head could not be profiled; the log above says why"

# A change that adds the script, or mends a broken base, must be able to pass.
if [ "$has_base" = false ]; then
    echo "::warning title=jlat::nothing was compared, because there is no base that runs"
    jlat report "$profiles/head" --format markdown >> "$GITHUB_STEP_SUMMARY"
    # A limit that always holds keeps `check` from falling back on warnings, which depend on the machine's speed.
    jlat check "$profiles/head" --max-wall-s "$((2 * ${INPUT_TIMEOUT%.*} + 60))" --format github
    exit
fi

check=(jlat check "$profiles/head" --baseline "$profiles/base")
diff=(jlat diff "$profiles/base" "$profiles/head")
{
    "${check[@]}" --format markdown || true
    echo
    "${diff[@]}" --format markdown
} >> "$GITHUB_STEP_SUMMARY"
# `awk` drops repeats, since both commands print a new finding that explains a broken limit.
{ "${diff[@]}" --format github && "${check[@]}" --format github; } | awk '!seen[$0]++'
