# Projected beside actual: each build's time, and the speedup. Reads performance_equation.csv.
call "style.gp" ARG1 ARG2 ARG3
builds = "O0 O3 O3"
sides = "projected actual modelled"
# Only one bar is modelled, and its name says so.
unset label 901
bars = has_word(sources, "modelled") ? 3 : 2
height(side) = strcol(word(sides, side).suffix) ne "" ? column(word(sides, side).suffix) : 0
place(side) = strcol("build") eq build ? side : NaN
larger(a, b) = a > b ? a : b

unset key
set xtics ("Projected" 1, "Actual" 2, "Modelled" 3) scale 0 font ",10"
set boxwidth 0.7
set multiplot layout 1, 3 title "The performance equation against the clock, over all workloads" \
    font "DejaVu Sans Bold,13"
do for [panel=1:3] {
    build = word(builds, panel)
    suffix = panel < 3 ? "_s" : "_speedup"
    set autoscale
    stats table using (strcol("build") eq build ? larger(larger(height(1), height(2)), height(3)) : 0) \
        nooutput
    set xrange [0.4:bars + 0.6]
    set yrange [0:(STATS_max > 0 ? 1.15 * STATS_max : 1)]
    set xlabel panel < 3 ? "Time at -".build : "Speedup of -O3"
    set ylabel panel < 3 ? "Time (s)" : "Speedup (times, relative to -O0)"
    plot for [s=1:bars] table using (place(s)):(height(s)) with boxes linetype s, \
        for [s=1:bars] table using (place(s)):(height(s)): \
            (height(s) > 0 ? sprintf("%.4g", height(s)) : "unknown") with labels offset 0, 0.7
    unset label 900
}
unset multiplot
