# What each limit costs each hot loop. Reads cycle_stack.csv, which has six rows a loop.
# The argument is the first loop to draw, counting from 0, and how many; without it, all.
call "style.gp" ARG1 ARG2 ARG3
limits = "memory branches dependencies instructions system unexplained"
first = argument eq "" ? 0 : int(word(argument, 1))
count = argument eq "" ? STATS_records / 6 : int(word(argument, 2))
loop(unused) = int(column(0)) / 6 - first
is_shown(k) = loop(0) >= 0 && loop(0) < count && strcol("limit") eq word(limits, k)
name(unused) = short(bare(strcol("function")), 28).(strcol("line") eq "" ? "" : ":".strcol("line"))
# Each row's piece of a bar starts where the row before ended.
advance(unused) = (start = strcol("limit") eq word(limits, 1) ? 0 : end, \
    end = start + known("share_pct", 0) * known("time_pct", 100) / 100)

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
plot for [k=1:6] table using (advance(0), is_shown(k) ? start : NaN):(loop(0)):(start):(end): \
    (loop(0) - 0.3):(loop(0) + 0.3):yticlabels(name(0)) \
    with boxxyerror linetype (k == 6 ? 8 : k) title word(limits, k)
