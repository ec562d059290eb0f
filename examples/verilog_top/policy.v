// Picks one of four actions by the softmax of their scores, and never one that is not legal.
module policy (
    input  wire        clk,
    input  wire        rst,

    input  wire [31:0] scores,  // four signed bytes, in eighths of a nat; action 0 is lowest
    input  wire [3:0]  legal,
    input  wire        in_valid,
    output wire        in_ready,

    output wire [1:0]  action,
    output wire        stuck,   // no action is legal
    output wire        out_valid,
    input  wire        out_ready
);
  // The core's log-weights have 12 bits, 5 of them fraction: see generate() in run.py.
  localparam [11:0] FORBIDDEN = 12'h800;

  reg  [47:0] beat;
  reg         beat_valid;
  wire        beat_ready;
  wire [7:0]  label;

  assign in_ready = !beat_valid || beat_ready;
  assign action = label[1:0];

  integer i;
  always @(posedge clk) begin
    if (in_ready) begin
      beat_valid <= in_valid;
      for (i = 0; i < 4; i = i + 1)
        beat[12*i +: 12] <= legal[i] ? {{2{scores[8*i+7]}}, scores[8*i +: 8], 2'b00} : FORBIDDEN;
    end
    if (rst) beat_valid <= 1'b0;
  end

  pick core (
      .clk(clk),
      .rst(rst),
      .seed(32'd0),
      .seed_valid(1'b0),
      .s_axis_tdata(beat),
      .s_axis_tlast(1'b1),
      .s_axis_tvalid(beat_valid),
      .s_axis_tready(beat_ready),
      .m_axis_tdata(label),
      .m_axis_tuser(stuck),
      .m_axis_tvalid(out_valid),
      .m_axis_tready(out_ready)
  );
endmodule
