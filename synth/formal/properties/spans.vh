// Stepping stones. A SAT solver cannot regroup a long sum at once, but it can check that each node
// of a tree spans the same weights as a stretch of the loop, given that its children do.

reg [TOTAL_BITS:0] span[LABELS];
reg spans_agree;
always @* begin
  spans_agree = 1;
  for (int i = 0; i < LABELS; i++) span[i] = arrived[i*WEIGHT_BITS+:WEIGHT_BITS];
  for (int half = 1; half < LABELS; half *= 2)
    for (int i = 0; i + half < LABELS; i += 2 * half) begin
      span[i] += span[i+half];
      spans_agree &= `SPANS(i, (i + 2 * half < LABELS ? i + 2 * half : LABELS), span[i]);
    end
end

always @* if (at_end) a_tree_adds_up_as_a_loop_does: assert (spans_agree);
