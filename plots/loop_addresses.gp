# The addresses of one access against time. Reads loop_addresses.csv.
call "style.gp" ARG1 ARG2 ARG3
stats table using (name = strcol("function"), column("offset_bytes")) nooutput
set title "Addresses of the costliest access in ".short(bare(name), 40)
set xlabel "Time (instructions executed)"
set ylabel "Distance from the lowest address (KiB)"
set offsets 0, 0, graph 0.03, 0
plot table using "instructions":(column("offset_bytes") / 1024) with points pointsize 0.6 notitle
