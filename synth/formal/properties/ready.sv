// Only a reset, a reseed or a stalled output can keep the input waiting.
module ready (input clk);
  `include "core.vh"

  wire excused = reset || seed_valid || (m_axis_tvalid && !m_axis_tready);
  reg [LONGEST_WAIT:0] waited = 0;  // bit k: for more than k cycles
  always @(posedge clk) waited <= excused || s_axis_tready ? 0 : {waited, 1'b1};

  always @* if (!reset) begin
    the_input_becomes_ready: assert (!waited[LONGEST_WAIT]);
    cover (waited[0] && s_axis_tready);
  end
endmodule
