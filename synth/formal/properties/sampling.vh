// One draw by one of the paper's samplers, from any weights. They arrive, `ARRIVING` a cycle, and
// are then `HELD` or not; at other times they are garbage. `handover.sv` proves as much.

`include "window.vh"

wire [LABELS*WEIGHT_BITS-1:0] garbage;
reg [LABELS*WEIGHT_BITS-1:0] kept = 0;
wire [LABELS*WEIGHT_BITS-1:0] arrived;
always @(posedge clk) kept <= arrived;

for (genvar i = 0; i < LABELS; i++) begin
  localparam AT = i * WEIGHT_BITS;
  wire here = cycle > i / ARRIVING;
  assign weights_forced[AT+:WEIGHT_BITS] =
      HELD && here ? kept[AT+:WEIGHT_BITS] : garbage[AT+:WEIGHT_BITS];
  assign arrived[AT+:WEIGHT_BITS] = here ? kept[AT+:WEIGHT_BITS] : weights[AT+:WEIGHT_BITS];
end

`ifdef SCANS
assign start_forced = cycle == 0;
assign scan_state_forced = cycle == 0 ? 0 : scan_state_driven;
`endif
