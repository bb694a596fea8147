# A loop's misses against the size of the cache. Reads loop_misses.csv.
call "style.gp" ARG1 ARG2 ARG3
stats table using (name = strcol("function"), column("misses_per_1000")) nooutput
set title "Misses of ".short(bare(name), 40)." against the size of the cache"
set xlabel "Size: this machine's caches, with fewer of their ways"
set ylabel "Misses in 1,000 instructions"
set logscale x 4
set format x "%.0b %BB"
unset mxtics
set yrange [0:STATS_max * 1.1 + 1]
plot table using "cache_bytes":"misses_per_1000" with linespoints pointsize 0.8 notitle
