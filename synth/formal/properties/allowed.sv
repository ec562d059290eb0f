// What a Gumbel core puts into its queue, `drawn`, whatever the random bits.
module allowed (input clk);
  `include "core.vh"
  `include "watching.vh"

  wire none = drawn[LABEL_BITS];
  wire [LABEL_BITS-1:0] label = drawn;

  always @* if (!reset && age[LATENCY-1]) begin
    none_means_that_all_are_forbidden: assert (none == (allowed == 0));
    if (!none) begin
      the_label_is_in_range: assert (label < LABELS);
      the_label_is_not_forbidden: assert (label >= LABELS || allowed >> label & 1);
    end
    cover (!none && label == LABELS - 1);
  end
endmodule
