// The n-th label to leave carries the tid of the first beat of the n-th distribution.
module ids (input clk);
  `include "core.vh"
  `include "framing.vh"

  localparam MOST = QUEUE_DEPTH + (BEATS > 1);

  reg [MOST*ID_BITS-1:0] newest_first = 0;
  reg [MOST:0] more_than = 0;  // bit k: more than k labels are owed
  reg [ID_BITS-1:0] oldest;

  always @* begin
    oldest = 0;
    for (int k = 0; k < MOST; k++) if (more_than[k]) oldest = newest_first[k*ID_BITS+:ID_BITS];
  end

  always @(posedge clk) begin
    if (begins) newest_first <= {newest_first, s_axis_tid};
    if (begins && !given) more_than <= {more_than, 1'b1};
    if (given && !begins) more_than <= more_than >> 1;
    if (reset) more_than <= 0;
  end

  always @* if (!reset) begin
    the_queue_of_tids_never_overflows: assert (!more_than[MOST]);
    if (m_axis_tvalid) a_label_has_its_tid: assert (more_than[0] && m_axis_tid == oldest);
    cover (given && m_axis_tid != 0);
  end
endmodule
