# What each limit costs each hot loop. Reads cycle_stack.csv, which has six rows a loop.
# The argument is the first loop to draw, counting from 0, and how many; without it, all.
if (ARG3 ne "") {
    first_row = 6 * int(word(ARG3, 1))
    end_row = first_row + 6 * int(word(ARG3, 2))
}
call "style.gp" ARG1 ARG2 ARG3
limits = "memory branches dependencies instructions system unexplained"
count = (argument eq "" ? STATS_records : end_row - first_row) / 6
loop(unused) = (int(column(0)) - first_row) / 6
shown(k, value) = is_own_row(0) && strcol("limit") eq word(limits, k) ? value : NaN
name(unused) = short(bare(strcol("function")), 28).(strcol("line") eq "" ? "" : ":".strcol("line"))
# Each row's piece of a bar starts where the row before ended.
advance(unused) = (start = strcol("limit") eq word(limits, 1) ? 0 : end, \
    end = start + known("share_pct", 0) * known("time_pct", 100) / 100)

# gnuplot reads an empty last cell from the row above. A profile's rows, with no subject, have no data.
subjects = 0
stats table using (subjects = subjects + (own_text("subject") ne ""), 0) nooutput
if (subjects == 0) { set label 900 "Source: ".joined(sources, 1)."." }

set terminal @canvas size 1000,(260 + 45 * count)
unset label 901
set title "What limits each hot loop, modelled"
set xlabel "Share of the time (%)"
set xrange [0:*]
set offsets 0, graph 0.02, 0, 0
set yrange [count - 0.4:-0.6]
set ytics scale 0
set grid noytics xtics
set key outside right center
plot for [k=1:6] table using (advance(0), shown(k, start)):(loop(0)):(shown(k, start)): \
    (shown(k, end)):(loop(0) - 0.3):(loop(0) + 0.3):yticlabels(name(0)) \
    with boxxyerror linetype (k == 6 ? 8 : k) title word(limits, k)
