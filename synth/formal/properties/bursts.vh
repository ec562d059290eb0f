// A block's timing. Bit k of `leaving` marks the cycle in which beat k of a result is due.

reg [$clog2(BURST):0] beat = 0;
wire counts = `COUNTS;  // a beat of input, or for LogFusion the last of a product
wire completes = counts && (BURST == 1 || beat == BURST - 1);

reg [LATENCY+BURST-1:1] completed_ago = 0;
wire [BURST-1:0] leaving = completed_ago[LATENCY+:BURST];

always @(posedge clk) begin
  completed_ago <= {completed_ago, completes};
  if (counts) beat <= completes ? 0 : beat + 1;
  if (reset) {beat, completed_ago} <= 0;
end
