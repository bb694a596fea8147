#!/bin/sh
# run.sh same|changed|laws|drain|first: the figures of docs/figures.md. Needs `make`;
# the first two need hyperfine.
# LIMIT is the time limit of each comparison, in seconds.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
plab=${PLAB:-$here/../../build/plab}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
${CC:-cc} -O2 -o work "$here/work.c"

# hyperfine gives no verdict, so its numbers are read in two ways: by whether the ratio that it
# prints is farther from 1 than the spread beside it, and by a 95% test of the two means.
read_hyperfine() {
    awk -F, -v runs="$1" '
        NR == 2 { a = $2; sa = $3 }
        NR == 3 {
            b = $2; sb = $3; word = b > a ? "slower" : "faster"; ratio = b > a ? b / a : a / b
            spread = ratio * sqrt((sa / a) ^ 2 + (sb / b) ^ 2)
            print "hyperfine, by its spread:", (ratio - spread > 1 ? word : "unclear")
            print "hyperfine, by a t-test:", \
                ((a - b) ^ 2 > 4 * (sa ^ 2 + sb ^ 2) / runs ? word : "unclear")
        }' hyperfine.csv
}

verdicts() {
    for _ in $(seq 20); do
        "$plab" compare --only time --time-limit "${LIMIT:-1}" "$1" "$2" >/dev/null 2>&1
        awk -F, 'NR == 3 { print "plab:", $2 }' results/tables/comparison.csv
        hyperfine -N --warmup 1 --runs 30 --export-csv hyperfine.csv "$1" "$2" >/dev/null 2>&1
        read_hyperfine 30
    done | tee /dev/stderr | sort | uniq -c
}

law() {
    for _ in 1 2 3; do
        "$plab" scale --time-limit 2 --values "$2" -- ./work "$1" {} >/dev/null 2>&1
        echo "$1: $(sed -n 2p results/tables/growth_fit.csv | cut -d, -f1-4)"
    done
}

case ${1:-} in
same) verdicts './work chain 3000000' './work chain 3000000' ;;
changed) verdicts './work chain 3000000' './work chain 3150000' ;;
laws)
    law chain 1,1e5,3e5,1e6,3e6,1e7,3e7
    law qsort 1,3e3,1e4,3e4,1e5,3e5,1e6
    law insertion 1,500,1000,2000,4000,8000,16000
    ;;
drain)
    # B's speedup is at most 1 if plab reads 250 MB of output as cheaply as cat does.
    "$plab" compare --only time --time-limit "${LIMIT:-2}" './work print 3800' \
        'sh -c "./work print 3800 | cat >/dev/null"' 2>/dev/null | head -n 3
    ;;
first)
    # Four commands of about 0.1 s: the seconds to the verdict, and to the end.
    start=$(date +%s)
    "$plab" compare './work chain 50000000' './work chain 45000000' './work qsort 900000' \
        './work insertion 25000' 2>/dev/null | grep --line-buffered '^A .*baseline\|^Wrote' |
        while read -r word _; do echo "$word: $(($(date +%s) - start)) s"; done
    ;;
*) echo "usage: $0 same|changed|laws|drain|first" >&2 && exit 2 ;;
esac
