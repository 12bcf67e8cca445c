#!/usr/bin/env bash
# Installs the last commit as a stranger would, from a clone and from the package that the clone
# makes. Then it removes the clone, and runs every bundled scenario with each of the two.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet "file://$PWD" "$work/clone"
make -C "$work/clone" install deb PREFIX="$work/prefix" > "$work/log" || { cat "$work/log" && exit 1; }
mv "$work"/clone/build/volley_*.deb "$work/volley.deb"
rm -rf "$work/clone"

cd "$work"
apt-get install --simulate --quiet ./volley.deb > /dev/null # Its dependencies can be met.
dpkg-deb --extract volley.deb package
depends=$(dpkg-deb --field volley.deb Depends)
for library in $(objdump -p package/usr/bin/volley | awk '$1 == "NEEDED" { print $2 }'); do
    owners=$(dpkg-query --search "*-linux-gnu/$library" | cut -d : -f 1)
    grep -qwF "$owners" <<< "$depends" || { echo "nothing in Depends has $library" && exit 1; }
done
for volley in prefix/bin/volley package/usr/bin/volley; do
    scenarios=$("$volley" list | cut -d ' ' -f 1)
    [[ -n $scenarios ]]
    for scenario in $scenarios; do
        "$volley" run "$scenario" --headless --steps 30 > /dev/null
    done
    xvfb-run -a "$volley" run soccer --steps 2 --size 320x180 --screenshot shot.png > /dev/null
    echo "$volley runs $(wc -w <<< "$scenarios") scenarios, and opens a window"
done
