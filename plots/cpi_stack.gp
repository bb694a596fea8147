# Each build's and workload's modelled CPI by limit, with that of the runs. Reads cpi_stack.csv.
call "style.gp" ARG1 ARG2 ARG3
limits = "memory branches dependencies instructions"
# From the bottom: the instructions' own cost first, then what the core waits for.
top(k) = k > 4 ? 0 : sum [i=k:4] known(word(limits, i)."_cpi", 0)

unset label 901
set title "Where the cycles go: the modelled CPI against that of the runs"
set xlabel "Workload and build" offset 0, -1
set ylabel "Cycles an instruction"
set xrange [-0.6:7.6]
set yrange [0:*]
set offsets 0, 0, graph 0.05, 0
set xtics scale 0
set bmargin 6
set boxwidth 0.7
plot for [k=1:4] table using 0:(top(k)):xtic(strcol("dataset")."\n-".strcol("build")) \
        with boxes linetype k title word(limits, k), \
    table using 0:(known("cpi", NaN)) with points linetype 7 pointtype 13 pointsize 2 \
        title "in runs"
