// An engine's side of AXI, whatever its machine does.
module handshakes (input clk);
  `include "core.vh"

  wire [33:0] word = {m_axis_tvalid, m_axis_tlast, m_axis_tdata};
  wire [34:0] read = {s_axil_rvalid, s_axil_rresp, s_axil_rdata};
  wire [2:0] written = {s_axil_bvalid, s_axil_bresp};
  wire address = s_axil_awvalid && s_axil_awready, data = s_axil_wvalid && s_axil_wready;
  wire asked = s_axil_arvalid && s_axil_arready;

  reg [33:0] word_before = 0;
  reg [34:0] read_before = 0;
  reg [2:0] written_before = 0;
  reg word_waited = 0, read_waited = 0, written_waited = 0, address_waited = 0, data_waited = 0;
  reg read_owed = 0, write_owed = 0, withdrawn = 0;

  // The manager, for its part, must not take back half of a write.
  wire withdraws = address_waited && !s_axil_awvalid || data_waited && !s_axil_wvalid;

  always @(posedge clk) begin
    {word_before, read_before, written_before} <= {word, read, written};
    word_waited <= !reset && m_axis_tvalid && !m_axis_tready;
    read_waited <= !reset && s_axil_rvalid && !s_axil_rready;
    written_waited <= !reset && s_axil_bvalid && !s_axil_bready;
    address_waited <= !reset && s_axil_awvalid && !s_axil_awready;
    data_waited <= !reset && s_axil_wvalid && !s_axil_wready;
    read_owed <= !reset && (asked || read_owed && !s_axil_rready);
    write_owed <= !reset && (address || write_owed && !s_axil_bready);
    withdrawn <= !reset && (withdrawn || withdraws);
  end

  always @* if (!reset) begin
    if (word_waited) a_stalled_word_stays: assert (word == word_before);
    if (read_waited) a_stalled_read_response_stays: assert (read == read_before);
    if (written_waited) a_stalled_write_response_stays: assert (written == written_before);
    each_read_has_one_response: assert (s_axil_rvalid == read_owed && !(asked && read_owed));
    if (!withdrawn && !withdraws) begin
      both_halves_of_a_write_are_taken_together: assert (address == data);
      each_write_has_one_response: assert (s_axil_bvalid == write_owed && !(address && write_owed));
    end
    cover (word_waited && read_waited && written_waited && !withdrawn);
  end
endmodule
