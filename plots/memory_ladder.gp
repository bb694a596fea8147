# Latency and bandwidth against the size of the data. Reads memory_ladder.csv.
call "style.gp" ARG1 ARG2 ARG3
set title "This machine's memory"
set xlabel "Size of the data"
set ylabel "Latency of a random load (ns)"
set y2label "Bandwidth of reading in order (GB/s)"
set logscale x 4
set logscale y
set format x "%.0b %BB"
unset mxtics
set autoscale xfix
set y2range [0:*]
set y2tics nomirror
set border 11
set key outside top center horizontal
plot table using "bytes":"latency_ns" with linespoints title "Latency", \
    table using "bytes":"bandwidth_gb_s" axes x1y2 with linespoints title "Bandwidth"
