// The sampler gets the right weights, and is left in peace as `sampler.sv` supposes.
module handover (input clk);
  `include "core.vh"
  `include "watching.vh"

  wire [LATENCY-1-START:0] step = age >> START;  // bit k: the sampler is in its cycle k

  reg [LABELS*WEIGHT_BITS-1:0] previous = 0;
  reg [UNIFORM_BITS-1:0] previous_uniform = 0;
  always @(posedge clk) {previous, previous_uniform} <= {weights, uniform};

  wire [LABELS-1:0] wrong, moved;
  for (genvar i = 0; i < LABELS; i++) begin
    localparam AT = i * WEIGHT_BITS, FROM = i * BITS, ARRIVAL = i / ARRIVING;
    wire [WEIGHT_BITS-1:0] weight = weights[AT+:WEIGHT_BITS];
    wire right = TAKES_WEIGHTS ? weight == values[FROM+:BITS] : allowed[i] || weight == 0;
    assign wrong[i] = step[ARRIVAL] && !right;
    assign moved[i] = HELD && step >> ARRIVAL + 1 != 0 && weight != previous[AT+:WEIGHT_BITS];
  end

  always @* if (!reset) begin
    the_weights_follow_the_input: assert (wrong == 0);
    the_weights_stay_until_the_label_is_known: assert (moved == 0);
    if (WALKS && step >> 1 != 0) the_uniform_stays_too: assert (uniform == previous_uniform);
`ifdef SCANS
    if (step != 0) the_scan_is_started_once: assert (start == step[0]);
    if (step[0]) the_scan_is_idle_by_then: assert (scan_state == 0);
`endif
    cover (age[LATENCY-1] && allowed[LABELS-1]);
  end
endmodule
