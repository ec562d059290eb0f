// The total that ThresholdGen gets is the sum of the weights.
module sum (input clk);
  `include "core.vh"
  `include "sampling.vh"

  wire [TOTAL_BITS:0] so_far[LABELS+1];
  assign so_far[0] = 0;
  for (genvar i = 0; i < LABELS; i++)
    assign so_far[i+1] = so_far[i] + arrived[i*WEIGHT_BITS+:WEIGHT_BITS];
  wire [TOTAL_BITS:0] expected = so_far[LABELS];

  `define SPANS(from, to, weight) (so_far[from] + weight == so_far[to])
  `include "spans.vh"

  always @* begin
    if (WALKS ? cycle >= TOTAL_CYCLE : cycle == TOTAL_CYCLE)
      the_total_is_the_sum: assert (total == expected);
    cover (at_end && expected != 0);
  end
endmodule
