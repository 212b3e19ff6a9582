# shellcheck shell=bash
# Installs the npm clients beside their scripts, and puts Node 22, which the conformance suite needs, on the PATH.
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
need_conda nodejs=22
npm install --silent --no-package-lock --no-audit --no-fund --prefix tests/clients
export PATH=$ROOT/tests/clients/node_modules/.bin:$PATH

# passes SCENARIO: every check of one conformance scenario passes against the server at $URL.
passes() {
    (cd "$SCRATCH" && conformance server --url "$URL/mcp" --scenario "$1" --force >report 2>&1) || true
    echo -n "$1: "
    grep -E '^Passed: ([1-9][0-9]*)/\1, 0 failed, 0 warnings' "$SCRATCH/report" || { cat "$SCRATCH/report" && exit 1; }
}
