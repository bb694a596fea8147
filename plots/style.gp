# Every plot starts with `call "style.gp" ARG1 ARG2 ARG3`. To draw one by hand, from this folder:
#     gnuplot -c profile.gp ../results/tables/profile.csv profile.png [ARGUMENT]
table = ARG1
argument = ARG3

set encoding utf8
set datafile separator comma

# Lists of distinct words, in order of first appearance.
has_word(list, item) = strstrt(" ".list." ", " ".item." ") > 0
with_word(list, item) = item eq "" || has_word(list, item) ? list : list." ".item
word_index(list, item) = sum [i=1:words(list)] (word(list, i) eq item ? i : 0)
with_parts(list, item) = strstrt(item, "+") == 0 ? with_word(list, item) : \
    with_parts(with_word(list, item[1:strstrt(item, "+") - 1]), item[strstrt(item, "+") + 1:*])
joined(list, i) = i >= words(list) ? word(list, i) : word(list, i)." + ".joined(list, i + 1)

# A script that draws only some of the rows sets these first, counting from 0.
if (!exists("first_row")) { first_row = 0; end_row = 1e15 }
is_own_row(unused) = column(0) >= first_row && column(0) < end_row
own_text(name) = is_own_row(0) ? strcol(name) : ""

# Every graph says where its numbers came from, as its rows state it.
sources = ""
kinds = ""
set datafile columnheaders
stats table using (sources = with_parts(sources, own_text("source")), 0) nooutput
last_column = STATS_columns
stats table using (kinds = columnhead(last_column) eq "data" ? \
    with_parts(kinds, own_text("data")) : "", 0) nooutput
provenance = "Source: ".joined(sources, 1).(kinds eq "" ? "" : ". Input data: ".joined(kinds, 1))."."

# No enhanced text: a name from a table stays text.
canvas = 'pngcairo font "DejaVu Sans,12" noenhanced background "white"'
set terminal @canvas size 1000,600
set output ARG2
set label 900 provenance at screen 0.99, 0.025 right font ",10" textcolor rgb "#555555"
if (has_word(sources, "modelled")) {
    set label 901 "modelled" at screen 0.53, 0.5 center rotate by 20 font ",72" \
        textcolor rgb "#e2e2e2" back
}
set bmargin 5
set title font "DejaVu Sans Bold,13"
set border 3 linecolor rgb "#444444"
set tics nomirror out
set grid ytics linetype 1 linecolor rgb "#e4e4e4"
set key outside right top Left reverse samplen 2
set style fill solid 1.0 noborder
set pointintervalbox 0

# Okabe and Ito's colours, which colour-blind readers can tell apart; each has its own marker.
set linetype 1 linecolor rgb "#0072B2" linewidth 2 pointtype 7 pointsize 1.3
set linetype 2 linecolor rgb "#E69F00" linewidth 2 pointtype 5 pointsize 1.3
set linetype 3 linecolor rgb "#009E73" linewidth 2 pointtype 9 pointsize 1.5
set linetype 4 linecolor rgb "#D55E00" linewidth 2 pointtype 13 pointsize 1.5
set linetype 5 linecolor rgb "#CC79A7" linewidth 2 pointtype 11 pointsize 1.5
set linetype 6 linecolor rgb "#56B4E9" linewidth 2 pointtype 15 pointsize 1.4
set linetype 7 linecolor rgb "#000000" linewidth 2 pointtype 6 pointsize 1.3
set linetype 8 linecolor rgb "#999999" linewidth 2 pointtype 4 pointsize 1.3
set linetype cycle 8

# The value of column `name` in the rows where column `key` is `wanted`.
where(key, wanted, name) = strcol(key) eq wanted ? column(name) : NaN

# The value of column `name`, or `otherwise` where the cell is empty.
known(name, otherwise) = strcol(name) eq "" ? otherwise : column(name)

# Text cut to fit a label.
short(text, length) = strlen(text) > length ? text[1:length - 3]."..." : text

# A C++ function without its parameters, which strcol cuts off at their first comma.
bare(name) = strstrt(name, "operator()") > 0 ? name[1:strstrt(name, "operator()") + 9] : \
    strstrt(name, "(") > 1 ? name[1:strstrt(name, "(") - 1] : name
