// DyNorm against a plain loop.
module gaps (input clk);
  `include "core.vh"
  `include "bursts.vh"

  localparam BEAT = LANES * BITS, GAPS = LANES * RESULT_BITS;
  localparam [BITS-1:0] FORBIDDEN = 1 << BITS - 1, NO_WEIGHT = {RESULT_BITS{1'b1}};

  // The last BURST beats, this one among them.
  reg [BURST*BEAT-1:0] kept = 0;
  wire [BURST*BEAT-1:0] values = {i_log_weights, kept} >> BEAT;
  always @(posedge clk) if (i_valid) kept <= values;

  reg signed [BITS-1:0] best;
  always @* begin
    best = values;
    for (int i = 1; i < BURST * LANES; i++)
      if ($signed(values[i*BITS+:BITS]) > best) best = values[i*BITS+:BITS];
  end

  wire [BURST*GAPS-1:0] all_gaps;
  for (genvar i = 0; i < BURST * LANES; i++) begin
    wire [BITS-1:0] value = values[i*BITS+:BITS], gap = best - value;
    assign all_gaps[i*RESULT_BITS+:RESULT_BITS] =
        value == FORBIDDEN || gap > NO_WEIGHT ? NO_WEIGHT : gap;
  end

  wire [GAPS-1:0] due[BURST];
  for (genvar k = 0; k < BURST; k++) begin
    reg [(LATENCY+k)*GAPS-1:0] delayed = 0;
    always @(posedge clk) delayed <= {delayed, all_gaps[k*GAPS+:GAPS]};
    assign due[k] = delayed >> (LATENCY + k - 1) * GAPS;
  end

  reg [GAPS-1:0] expected;
  always @* begin
    expected = 0;
    for (int k = 0; k < BURST; k++) if (leaving[k]) expected = due[k];
  end

  always @* if (!reset && leaving != 0) begin
    the_gaps_are_the_loops: assert (o_gaps == expected);
    cover (leaving[BURST-1] && expected != 0);
  end
endmodule
