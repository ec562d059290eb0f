// For a proof that starts in any state, and so speaks of every run of cycles without a reset.

reg [$clog2(CYCLES):0] cycle = 0;
always @(posedge clk) if (cycle < CYCLES) cycle <= cycle + 1;
wire at_end = cycle == CYCLES - 1;
