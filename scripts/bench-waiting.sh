#!/bin/sh
# bench-waiting.sh OLD_PLAB NEW_PLAB [worksheet|companions] [RUNS] [OPTION...]
#
# What users wait for, in two builds: times `plab report --only GROUP` with each in turn, and gives
# the medians and their ratio. Then, for each table with intervals, their median width in each
# build, as a share of the value. Run it on an idle machine. The options go to both builds.
set -eu
export LC_ALL=C
[ $# -ge 2 ] || { sed -n '2s/^# /usage: /p' "$0" >&2 && exit 2; }
old=$1 new=$2 group=${3:-worksheet} runs=${4:-1}
shift $(($# < 4 ? $# : 4))
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM

# Lines of "KEY BUILD VALUE" become a line for each key, with both medians and new / old.
medians() {
    sort -k1,2 -k3g | awk '
        { count[$1, $2]++; value[$1, $2, count[$1, $2]] = $3; if (!seen[$1]++) keys[++n] = $1 }
        function median(key, build,    c) {
            c = count[key, build]
            return (value[key, build, int((c + 1) / 2)] + value[key, build, int(c / 2) + 1]) / 2
        }
        END {
            for (i = 1; i <= n; i++) {
                old = median(keys[i], "old"); new = median(keys[i], "new")
                if (old > 0) printf "%-44s %9.4g %9.4g %9.2f\n", keys[i], old, new, new / old
            }
        }'
}

# widths BUILD TABLE.csv...
widths() {
    build=$1 && shift
    awk -F, -v build="$build" '
        FNR == 1 { split("", at); for (i = 1; i <= NF; i++) at[$i] = i; next }
        { for (name in at) {
            other = name
            if (!sub(/low/, "high", other) || !(other in at) || $at[other] <= $at[name]) continue
            table = FILENAME; gsub(/.*\/|\.csv$/, "", table)
            print table "." name, build, 2 * ($at[other] - $at[name]) / ($at[other] + $at[name])
        } }' "$@"
}

for run in $(seq "$runs"); do
    for build in old new; do
        [ $build = old ] && plab=$old || plab=$new
        started=$(date +%s%N)
        "$plab" report --only "$group" --out "$folder/$build-$run" "$@" >"$folder/log" 2>&1 ||
            { cat "$folder/log" >&2 && exit 1; }
        echo "seconds $build $((($(date +%s%N) - started) / 1000000))e-3" >>"$folder/times"
        widths $build "$folder/$build-$run"/tables/*.csv >>"$folder/widths"
    done
done
printf '%-44s %9s %9s %9s\n' "" old new new/old
medians <"$folder/times"
medians <"$folder/widths"
