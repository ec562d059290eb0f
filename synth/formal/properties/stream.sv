// The output is what an ideal queue would show, if each distribution put in one label on time.
// `drawn`, the queue's input, is cut: any label may be drawn.
module stream (input clk);
  `include "core.vh"
  `include "framing.vh"

  localparam WIDTH = LABEL_BITS + 1;

  reg [QUEUE_DEPTH*WIDTH-1:0] newest_first = 0;
  reg [QUEUE_DEPTH:0] more_than = 0;  // bit k: more than k labels wait
  reg [WIDTH-1:0] oldest;
  reg [$bits(m_axis_tdata):0] shown = 0;

  always @* begin
    oldest = 0;
    for (int k = 0; k < QUEUE_DEPTH; k++) if (more_than[k]) oldest = newest_first[k*WIDTH+:WIDTH];
  end

  always @(posedge clk) begin
    shown <= {m_axis_tuser, m_axis_tdata};
    if (due) newest_first <= {newest_first, drawn};
    if (due && !given) more_than <= {more_than, 1'b1};
    if (given && !due) more_than <= more_than >> 1;
    if (reset) more_than <= 0;
  end

  wire none = oldest[LABEL_BITS];
  always @* if (!reset) begin
    a_label_is_offered_exactly_when_one_waits: assert (m_axis_tvalid == more_than[0]);
    the_queue_never_overflows: assert (!more_than[QUEUE_DEPTH]);
    no_beat_is_taken_during_padding: assert (!(padding && s_axis_tready));
    if (m_axis_tvalid)
      labels_leave_in_order: assert (m_axis_tuser == none && m_axis_tdata == (none ? 0 : oldest));
    if (was_stalled)
      a_stalled_output_stays: assert (m_axis_tvalid && {m_axis_tuser, m_axis_tdata} == shown);
    cover (was_stalled && given);
  end
endmodule
