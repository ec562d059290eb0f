// A block's result begins LATENCY cycles after its last beat went in, and lasts BURST cycles.
module valid (input clk);
  `include "core.vh"
  `include "bursts.vh"

  always @* if (!reset) begin
    results_come_exactly_on_time: assert (o_valid == (leaving != 0));
    cover (o_valid);
  end
endmodule
