#!/bin/sh
# Puts Volley under a prefix, or takes it away: install.sh install|uninstall ROOT [PROGRAM]
# ROOT is DESTDIR and PREFIX together. Run it from the top of the checkout.
set -eu

root=$2
program=$root/bin/volley
page=$root/share/man/man1/volley.1
completion=$root/share/bash-completion/completions/volley
manual=$root/share/doc/volley

case $1 in
install)
    install -D -m 755 "$3" "$program"
    install -D -m 644 packaging/volley.1 "$page"
    install -D -m 644 packaging/completion.bash "$completion"
    rm -rf "$manual/docs" # An older version's pages.
    find README.md docs -type f | while IFS= read -r file; do
        install -D -m 644 "$file" "$manual/$file"
    done
    ;;
uninstall)
    rm -f "$program" "$page" "$completion" "$manual/README.md"
    rm -rf "$manual/docs"
    [ ! -d "$manual" ] || rmdir --ignore-fail-on-non-empty "$manual"
    ;;
*)
    echo "usage: $0 install|uninstall ROOT [PROGRAM]" >&2
    exit 2
    ;;
esac
