// The label is the sequential sampler's. `threshold` is cut, so this holds for every threshold.
module sampler (input clk);
  `include "core.vh"
  `include "sampling.vh"

  reg [TOTAL_BITS-1:0] kept_threshold = 0;
  always @(posedge clk) if (cycle == THRESHOLD_CYCLE) kept_threshold <= threshold;

  // TreeSampler needs it to stay, as it does: its two factors are proved to.
  wire [TOTAL_BITS-1:0] any_threshold;
  assign threshold_forced = WALKS && cycle > THRESHOLD_CYCLE ? kept_threshold : any_threshold;

  // Take the weights off one by one. That finds a label exactly if the threshold is below the sum.
  wire [TOTAL_BITS:0] left[LABELS+1];
  wire [LABELS:0] negative;
  assign left[0] = cycle == THRESHOLD_CYCLE ? threshold : kept_threshold;
  assign negative[0] = 0;
  for (genvar i = 0; i < LABELS; i++) begin
    assign left[i+1] = left[i] - arrived[i*WEIGHT_BITS+:WEIGHT_BITS];
    assign negative[i+1] = left[i+1][TOTAL_BITS];
  end

  reg [LABEL_BITS-1:0] expected;
  reg found, has_weight;
  always @* begin
    {expected, found, has_weight} = 0;
    for (int i = 0; i < LABELS; i++)
      if (!found && negative[i+1]) begin
        expected = i;
        found = 1;
        has_weight = arrived[i*WEIGHT_BITS+:WEIGHT_BITS] != 0;
      end
  end

  wire none = drawn[LABEL_BITS];
  wire [LABEL_BITS-1:0] label = drawn;

  always @* if (at_end) begin
    none_means_that_all_weights_are_zero: assert (none == (arrived == 0));
    if (found) begin
      the_label_is_the_loops: assert (label == expected);
      the_label_has_weight: assert (has_weight);
    end
    cover (found && label == LABELS - 1);
  end

  // The rest are stepping stones for the solver.
  `define SPANS(from, to, weight) (left[from] - weight == left[to])
  `include "spans.vh"

  wire [LABELS-1:1] turns;
  for (genvar split = 1; split < LABELS; split++) begin
    localparam HALF = split & -split, FROM = split - HALF;
    localparam TO = split + HALF < LABELS ? split + HALF : LABELS;
    assign turns[split] = negative[FROM] || !negative[TO] || label[$clog2(HALF)] != negative[split];
  end

  always @* if (at_end) begin
    what_is_negative_stays_so: assert ((negative[LABELS-1:0] & ~negative[LABELS:1]) == 0);
    each_bit_of_the_label_is_right: assert (&turns);
  end
endmodule
