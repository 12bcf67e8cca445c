#!/usr/bin/env bash
# The threaded step under ThreadSanitizer; `make races` builds it and runs this.
set -euo pipefail
cd "$(dirname "$0")/../.."
export TSAN_OPTIONS=halt_on_error=1

# ThreadSanitizer cannot start under the wide address randomisation of newer kernels.
fixed=(setarch --addr-no-randomize)
"${fixed[@]}" true 2> /dev/null || fixed=()

for tests in 'pool_*' '*wavefront*' '*threads*' 'interrupt_*'; do
    "${fixed[@]}" build/races/unit_tests "$tests"
done

run() {
    "${fixed[@]}" build/races/volley run "$1" --headless --steps "$2" --script-timeout 300 \
        --threads "$3"
}

# compare SCENE STEPS
compare() {
    two=$(run "$@" 2)
    five=$(run "$@" 5)
    echo "2 threads: $two"
    echo "5 threads: $five"
    [[ $two == "$five" ]]
}

compare tests/races 10
compare tests/cli/physics/struck_chains.lua 20
compare tests/cli/physics/jolts.lua 20
