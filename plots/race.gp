# Speedups over the starting code, with 95% intervals. The argument says of what: `cases` and
# `overall` read race.csv, and `phases` race_phases.csv.
call "style.gp" ARG1 ARG2 ARG3
by = argument eq "phases" ? "phase" : "dataset"

# The baseline is the line at 1, and what is wrong or has failed has no speedup to draw.
is_drawn(unused) = strcol("speedup") ne "" && strcol("verdict") ne "baseline" && \
    (argument eq "cases" || strcol("dataset") eq "all")
gain(unused) = known("speedup", NaN)
low(unused) = known("ci_low", gain(0))
high(unused) = known("ci_high", gain(0))
says(unused) = sprintf(gain(0) < 0.1 ? "%.3f " : "%.2f ", gain(0)).strcol("verdict")
tail(text, length) = strlen(text) > length ? "...".text[strlen(text) - length + 4:*] : text
label(unused) = tail(strcol("entry"), 30).(argument eq "overall" ? "" : ": ".strcol(by))

# Bars lie one below the other, with half a bar between entries. A pass starts at row 0.
advance(unused) = (column(0) == 0 ? (place = 0, last = "") : 0, is_drawn(0) ? \
    (place = place + (last eq "" || last eq strcol("entry") || argument eq "overall" ? 1 : 1.5), \
     last = strcol("entry"), place) : NaN)
colour(unused) = strcol(by) eq "all" && argument eq "cases" ? 8 : word_index(parts, strcol(by))

least = 1.0
most = 1.0
parts = ""
stats table using (advance(0), is_drawn(0) ? (least = low(0) < least ? low(0) : least, \
    most = high(0) > most ? high(0) : most, parts = with_word(parts, strcol(by)), 0) : 0) nooutput
bars = place < 1 ? 1 : place
span = most / least < 2 ? 2 : most / least
set terminal @canvas size 1000, 190 + bars * 22
set output ARG2
set label 900 provenance at screen 0.99, character 0.8

set title argument eq "phases" ? "Speedup of each phase, over all cases" : \
    "The race: right of the line is faster than the starting code"
set xlabel "Speedup over the starting code (times, log scale), with 95% interval"
set logscale x 2
set format x "%.3g"
if (span < 5) {
    set xtics add (0.35, 0.7, 0.85, 1.2, 1.5, 3)
}
set xrange [least / span**0.06:most * span**0.28]
set yrange [bars + 0.7:0.3]
set grid noytics xtics
set ytics scale 0 font ",10"
unset key
set arrow from 1, graph 0 to 1, graph 1 nohead linewidth 1.5 front
plot table using (1):(advance(0)):ytic(is_drawn(0) ? label(0) : NaN) with dots, \
    table using (1):(advance(0)):(1):(gain(0)):(place - 0.4):(place + 0.4):(colour(0)) \
        with boxxyerror linecolor variable, \
    table using (gain(0)):(advance(0)):(low(0)):(high(0)) \
        with xerrorbars linecolor "black" linewidth 1.2 pointsize 0, \
    table using (high(0) > 1 ? high(0) : 1):(advance(0)):(says(0)) \
        with labels left offset 0.7, 0 font ",10"
