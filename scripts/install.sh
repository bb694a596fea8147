#!/bin/sh
# install.sh install|uninstall, for the make targets of those names. Reads PREFIX and DESTDIR.
set -eu
umask 022
build=${BUILD:-build}

# The shell does not expand the tilde in `make install PREFIX=~/.local` everywhere.
prefix=${PREFIX:-/usr/local}
case $prefix in "~" | "~/"*) prefix=$HOME${prefix#"~"} ;; esac
root=${DESTDIR:-}$prefix
case $root in /*) ;; *) root=$PWD/$root ;; esac

# plab finds the trainers, workloads, settings and plot scripts beside itself.
home=$root/lib/perceptron-lab
manual=$root/share/doc/perceptron-lab
pages=$root/share/man/man1
completions=$root/share/bash-completion/completions

remove_all() {
    if [ -f "$home/pages" ]; then
        while read -r page; do rm -f "$pages/$page"; done <"$home/pages"
    fi
    rm -f "$root/bin/plab" "$root/bin/perceptron" "$completions/plab" "$completions/perceptron"
    rm -f "$root/include/plab_region.h"
    rm -rf "$home" "$manual"
}

# add_page NAME COMMAND...
add_page() {
    echo "$1.1" >>"$home/pages"
    scripts/manpage.sh "$@" >"$pages/$1.1"
}

install_all() {
    if ! mkdir -p "$root/bin" "$root/lib" "$pages" "$completions" || [ ! -w "$root/lib" ]; then
        echo "Cannot write to $root. Use sudo, or \`make install PREFIX=~/.local\`." >&2
        exit 3
    fi
    remove_all
    mkdir -p "$home" "$manual"
    for program in "$build/plab" "$build"/O*/perceptron* "$build"/companions/*; do
        [ -f "$program" ] && [ -x "$program" ] || continue
        install -D "$program" "$home/${program#"$build"/}"
    done
    install -m 644 "$build/sampler.so" "$home"
    install -D -m 644 analysis/probe/plab_region.h "$root/include/plab_region.h"
    ln -s companions "$home/workloads"
    install -m 644 "$build/source.tar.gz" "$home"
    cp -R --no-preserve=mode configs labs plots "$home"
    cp -R --no-preserve=mode "$build/race" "$home"
    [ ! -d "$build/packages" ] || cp -RH "$build/packages" "$home"
    cp -R --no-preserve=mode README.md CHANGELOG.md LICENSE docs "$manual"
    ln -s ../../../lib/perceptron-lab/configs ../../../lib/perceptron-lab/labs "$manual" # docs link to them
    ln -s ../lib/perceptron-lab/plab "$root/bin/plab"
    ln -s ../lib/perceptron-lab/O3/perceptron "$root/bin/perceptron"

    install -m 644 packaging/completion.bash "$completions/plab"
    ln -s plab "$completions/perceptron"
    add_page plab "$build/plab"
    add_page perceptron "$build/O3/perceptron"
    for command in $("$build/plab" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
        add_page "plab-$command" "$build/plab" "$command"
    done
    echo "Installed plab and perceptron in $root/bin."
}

case $1 in
install) install_all ;;
uninstall) remove_all && echo "Removed perceptron-lab from $root. Data and results stay." ;;
esac
