// NormTree against a plain loop.
module largest (input clk);
  `include "core.vh"
  `include "window.vh"

  reg signed [BITS-1:0] best, expected = 0;
  always @* begin
    best = i_values;
    for (int i = 1; i < LANES; i++)
      if ($signed(i_values[i*BITS+:BITS]) > best) best = i_values[i*BITS+:BITS];
  end
  always @(posedge clk) if (cycle == 0) expected <= best;

  always @* if (at_end) begin
    the_output_is_the_largest: assert ($signed(o_largest) == expected);
    cover (expected < 0);
  end
endmodule
