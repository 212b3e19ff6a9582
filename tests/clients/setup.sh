# shellcheck shell=bash
# Installs the npm clients beside their scripts, and puts Node 22, which the conformance suite needs, on the PATH.
# shellcheck source=.ci/tools.sh
source .ci/tools.sh
need_conda nodejs=22
npm install --silent --no-package-lock --no-audit --no-fund --prefix tests/clients
export PATH=$ROOT/tests/clients/node_modules/.bin:$PATH
