#!/bin/sh
# class.sh RESULTS [STUDENTS...]: how long `plab check` takes on a class, in how much memory, and how
# long a browser takes to open its marks.html. Each student of an unzipped Canvas download hands in
# the answer key of RESULTS, RESULTS as a zip, and a graph of their own. The classes have 125 and 500
# students, unless others are given. Needs zip and GNU time, and chromium for the page.
#
# BASE=path/to/plab also times that program on the same classes; RESULTS must be a folder that it reads.
set -eu
results=$(realpath "${1:?name a results folder, such as the one from \`make report\`}")
shift
[ $# -gt 0 ] || set -- 125 500
plab=$(realpath "${BUILD:-$(dirname "$0")/../build}/plab")
base=${BASE:+$(realpath "$BASE")}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$plab" worksheet --from "$results" >sheet.md
(cd "$results" && zip -qr "$work/results.zip" .)
graph=$(find "$results" -name '*.png' | sort | head -n 1)
echo "One student: $(find "$results" -type f | wc -l) files, $(du -sk "$results" | cut -f1) KiB."

make_class() {
    mkdir class
    for id in $(seq "$1"); do
        ln sheet.md "class/student${id}_${id}_${id}0001_sheet.md"
        ln results.zip "class/student${id}_${id}_${id}0002_results.zip"
        { cat "${graph:-/dev/null}" && echo "$id"; } >"class/student${id}_${id}_${id}0003_graph.png"
    done
}

# grade PROGRAM STUDENTS prints the seconds, the CPU's seconds in and out of the kernel, and the KiB.
grade() {
    rm -rf out && mkdir out
    /usr/bin/time -q -f "%e %U %S %M" -o time.txt "$1" check class --lab perceptron \
        --marks out/marks.csv --feedback out/pages --summary out/summary.md \
        --canvas out/canvas.csv >gradebook.csv 2>notices.txt || true
    if [ "$(grep -c ',sheet+results,' gradebook.csv)" -ne "$2" ]; then
        cat notices.txt >&2
        exit 3
    fi
    cat time.txt
}

# The seconds from starting a browser to its picture of the page.
show() {
    [ "$(id -u)" -ne 0 ] || as_root=--no-sandbox
    /usr/bin/time -q -f %e -o time.txt chromium --headless --disable-gpu ${as_root:-} --no-proxy-server \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir="$work/browser" \
        --screenshot="$work/page.png" "$1" >/dev/null 2>&1 && cat time.txt || echo 0
}

show about:blank >/dev/null # its first start makes a profile
for students in "$@"; do
    make_class "$students"
    before="0 0 0 0"
    [ -z "$base" ] || before=$(grade "$base" "$students")
    now=$(grade "$plab" "$students")
    echo "$students $now $before $(show "file://$work/out/marks.html") $(show about:blank)"
    rm -r class
done >times.txt
awk 'BEGIN { print "students  time_s  cpu_s  peak_mib" }
     { printf "%8d  %6.1f  %5.1f  %8.1f\n", $1, $2, $3 + $4, $5 / 1024 }
     $6 { printf "          %.2f times the time of BASE, and %.2f times its CPU time.\n", $2 / $6, ($3 + $4) / ($7 + $8) }
     $10 { printf "          marks.html shows in %.2f s, of which the browser needs %.2f s to start.\n", $10, $11 }
     NR > 1 && $1 != count { printf "%.1f times the students: %.1f times the time, %.1f times the memory.\n",
               $1 / count, $2 / seconds, $5 / memory }
     { count = $1; seconds = $2; memory = $5 }' times.txt
