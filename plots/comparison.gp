# Each command's speedup over the first, with its interval. Reads comparison_speedups.csv.
call "style.gp" ARG1 ARG2 ARG3
set title "Speedup over A, with 95% intervals"
set xlabel "Speedup: A's time / the command's"
rows = 0
reach = 1.02
wider(ratio) = ratio > reach ? ratio : 1.0 / ratio > reach ? 1.0 / ratio : reach
stats table using (rows = rows + 1, reach = wider(known("ci_low", 1)), \
    reach = wider(known("ci_high", 1)), 0) nooutput
if (reach > 3) { set logscale x (reach > 32 ? 10 : 2); set format x "%g" }
set xrange [reach ** -1.15:reach ** 1.15]
set yrange [rows - 0.5:-0.6]
set terminal @canvas size 1000,(rows > 4 ? 160 + 60 * rows : 400)
set output ARG2
unset key
set grid xtics noytics
set arrow from 1, graph 0 to 1, graph 1 nohead dashtype 2 linecolor rgb "#444444"
colour(verdict) = verdict eq "faster" ? 3 : verdict eq "slower" ? 4 : verdict eq "baseline" ? 1 : 8
caption(verdict) = strcol("speedup") eq "" || verdict eq "baseline" ? verdict : \
    sprintf("%.3g, %s", column("speedup"), verdict)
plot table using (known("speedup", 1)):0:(caption(strcol("verdict"))) \
        :yticlabels(short(strcol("caption"), 36)) with labels offset 0,1, \
    table using (known("speedup", NaN)):0:(known("ci_low", NaN)):(known("ci_high", NaN)) \
        :(colour(strcol("verdict"))) with xerrorbars linewidth 2 pointtype 7 pointsize 1.3 \
        linecolor variable
