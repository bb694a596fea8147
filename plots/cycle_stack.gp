# What each limit costs each hot loop. Reads cycle_stack.csv, which has six rows a loop.
# The argument is the first loop to draw, counting from 0, and how many; without it, all.
call "style.gp" ARG1 ARG2 ARG3
limits = "memory branches dependencies instructions system unexplained"
colour(k) = k == 6 ? 8 : k
first = argument eq "" ? 0 : int(word(argument, 1))
count = argument eq "" ? STATS_records / 6 : int(word(argument, 2))
array names[count]
array ends[count * 7]
do for [i=1:count * 7] { ends[i] = 0 }
loop(unused) = int(column(0)) / 6 - first
note(l, k) = (names[l + 1] = short(bare(strcol("function")), 28). \
    (strcol("line") eq "" ? "" : ":".strcol("line")), ends[7 * l + k + 1] = \
    ends[7 * l + k] + known("share_pct", 0) * known("time_pct", 100) / 100)
stats table using (loop(0) < 0 || loop(0) >= count ? 0 : \
    note(loop(0), word_index(limits, strcol("limit")))) nooutput

set terminal @canvas size 1000,(240 + 45 * count)
unset label 901
set title "What limits each hot loop, modelled"
set xlabel "Share of the time (%)"
set xrange [0:*]
set yrange [count - 0.4:-0.6]
set ytics scale 0 ()
set for [l=1:count] ytics add (names[l] l - 1)
set grid noytics xtics
set key outside top center horizontal
plot for [k=1:6] names using (0):($1 - 1):(ends[7 * int($1) - 7 + k]):(ends[7 * int($1) - 6 + k]): \
    ($1 - 1.3):($1 - 0.7) with boxxyerror linetype colour(k) title word(limits, k)
