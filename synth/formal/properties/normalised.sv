// DyNorm leaves the best label some weight, so `none` is never the answer while one is allowed.
module normalised (input clk);
  `include "core.vh"
  `include "watching.vh"

  always @* if (!reset && age[ARRIVED]) begin
    some_weight_is_not_zero: assert (allowed == 0 || weights != 0);
    cover (allowed != 0);
  end
endmodule
