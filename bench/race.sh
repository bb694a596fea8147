#!/bin/sh
# race.sh [NAME...]: holds the shipped exercises to what docs/course.md says of them, and `plab race` to
# its times on two cores. NAME is an exercise, or `class`; the default is all of them.
#
# For an exercise it races the starting code, the worked answer, and the answer with a planted bug.
# `class` races 100 students' transposes into a marks file. The exit status is 1 if a target is missed.
set -eu
root=$(realpath "$(dirname "$0")/..")
plab=$(realpath "${BUILD:-$root/build}/plab")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
missed=0

# The lab, the exercise, its file, the limit that the model must name (. for any), and a bug as sed writes it.
exercises='race phases textbook.c . s/FC_MOMENTUM/0/
faster orders orders.c memory s/k.<.depth/k<depth-1/
faster layout layout.c memory s/i.=.0;/i=1000;/
faster tiles tiles.c memory s/left.<.n/left+TILE<=n/
faster branch branch.c branches s/>=.128/>128/
faster chain chain.c dependencies s/(;.i.<.count/(;i<0/
faster vectors vectors.c instructions s/grey.+.1/grey/
faster calls calls.c system s/while/if/'

# race OUT ARGUMENT... sets `seconds`.
race() {
    out=$1
    shift
    begun=$(date +%s.%N)
    "$plab" race --out "$out" "$@" >"$out.txt" 2>"$out.log" || [ $? -eq 1 ] || { cat "$out.log" >&2 && exit 3; }
    seconds=$(date +%s.%N | awk -v begun="$begun" '{ printf "%.1f", $1 - begun }')
}

# cell OUT TABLE COLUMN prints that of the first row. No cell before these holds a comma.
cell() {
    [ -f "$1/tables/$2.csv" ] || { echo none && return; }
    awk -F, -v name="$3" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i } NR == 2 { print $c }' \
        "$1/tables/$2.csv"
}

# judge CONDITION sets `verdict`.
judge() {
    if awk "BEGIN { exit !($1) }"; then verdict=met; else verdict=MISSED missed=1; fi
}

try_exercise() {
    lab=$root/labs/$1
    cp "$lab/$3" start.c && cp "$lab/private/$3" answer.c && sed "$5" answer.c >bug.c
    race "$2-bug" --lab "$lab" --exercise "$2" bug.c
    race "$2-answer" --lab "$lab" --exercise "$2" answer.c
    answer_s=$seconds
    race "$2-start" --lab "$lab" --exercise "$2" start.c
    full=$(cell "$2-start" race_ranking max_points)
    start=$(cell "$2-start" race_ranking points)
    answer=$(cell "$2-answer" race_ranking points)
    bug=$(cell "$2-bug" race_ranking points)
    limit=$(cell "$2-start" program_limits limit)
    judge "0 < $start && $start < $full && $answer == $full && $bug == 0 && \"$limit\" ~ /^$4/ && \"$limit\" !~ /none|unexplained/ &&
           $seconds <= 15 && $answer_s <= 15"
    printf '%-8s %5s %6s %4s %4s  %-13s %7s %8s  %s\n' "$2" "$start" "$answer" "$bug" "$full" "$limit" \
        "$seconds" "$answer_s" "$verdict"
}

try_class() {
    for student in $(seq 100); do
        mkdir -p "students/s$student"
        sed "s/TILE = 16/TILE = $student/" "$root/labs/faster/private/tiles.c" >"students/s$student/tiles.c"
    done
    race class --lab faster --exercise tiles students --marks code.csv
    right=$(grep -c ',"\?Right' code.csv)
    judge "$right == 100 && $seconds <= 300"
    echo "class: $right of 100 entries counted in $seconds s, of 300 allowed: $verdict"
}

[ $# -gt 0 ] || set -- phases orders layout tiles branch chain vectors calls class
echo "Points of the start, the answer and a bug; the start's limit; seconds a race, of 15 allowed."
echo "exercise start answer  bug full  limit         start_s answer_s"
for name; do
    row=$(echo "$exercises" | awk -v name="$name" '$2 == name')
    if [ "$name" = class ]; then
        try_class
    else
        # shellcheck disable=SC2086 # its words are the arguments
        try_exercise ${row:?there is no exercise $name}
    fi
done
exit $missed
