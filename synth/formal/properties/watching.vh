// Follows one distribution. `watch` is free, so what holds for this one holds for every one.

`include "framing.vh"

wire watch;
reg chosen = 0, collecting = 0;
wire watched_beat = collecting || (begins && watch && !chosen);

// Bit k: it was completed k cycles ago.
reg [LATENCY-1:0] older = 0;
wire [LATENCY-1:0] age = {older, watched_beat && completes};

// Its values, and which of its labels may be drawn. One that was never sent may not.
reg [LABELS*BITS-1:0] kept_values = 0;
reg [LABELS-1:0] kept_allowed = 0;
wire [LABELS*BITS-1:0] values;
wire [LABELS-1:0] allowed;
for (genvar i = 0; i < LABELS; i++) begin
  localparam AT = i * BITS, LANE = i % LANES * BITS;
  wire sent = watched_beat && taken && beat == i / LANES;
  assign values[AT+:BITS] = sent ? s_axis_tdata[LANE+:BITS] : kept_values[AT+:BITS];
  assign allowed[i] = sent ? s_axis_tdata[LANE+:BITS] != IMPOSSIBLE : kept_allowed[i];
end

always @(posedge clk) begin
  chosen <= chosen || watched_beat;
  collecting <= watched_beat && !completes;
  {older, kept_values, kept_allowed} <= {age, values, allowed};
  if (reset) {chosen, collecting, older, kept_values, kept_allowed} <= 0;
end
