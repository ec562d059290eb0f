// The datasheet's timing, worked out from the ports alone.

wire taken = s_axis_tvalid && s_axis_tready;
wire given = m_axis_tvalid && m_axis_tready;
wire stalled = m_axis_tvalid && !m_axis_tready;

reg was_stalled = 0;
reg padding = 0;
reg [$clog2(BEATS):0] beat = 0;

// A short distribution is padded by a beat in each cycle that does not follow a stall.
wire advances = taken || (padding && !was_stalled);
wire ending = padding || s_axis_tlast;
wire begins = taken && beat == 0;
wire completes = advances && (beat == BEATS - 1 || (ending && beat >= FEWEST_BEATS - 1));

// Bit k marks a distribution that was completed k cycles ago. At the top, its label is queued.
reg [LATENCY-1:0] earlier = 0;
wire [LATENCY-1:0] under_way = {earlier, completes};
wire due = under_way[LATENCY-1];

always @(posedge clk) begin
  was_stalled <= stalled;
  earlier <= under_way;
  if (advances) begin
    beat <= completes ? 0 : beat + 1;
    padding <= ending && !completes;
  end
  if (reset) {was_stalled, padding, beat, earlier} <= 0;
end
