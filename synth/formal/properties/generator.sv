// A bank that was all zeros would stay so. Each is seeded in the cycle after a reset.
module generator (input clk);
  `include "core.vh"

  reg [1:0] awake = 0;
  always @(posedge clk) awake <= {awake, 1'b1};

  always @* begin
    if (awake[1]) no_bank_is_ever_zero: assert (!(`SOME_BANK_IS_ZERO));
    else if (awake[0]) no_beat_is_taken_before_seeding: assert (!s_axis_tready);
    cover (awake[1] && seed_valid && seed == 0);
  end
endmodule
