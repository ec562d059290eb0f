// ThresholdGen gives floor(total * uniform / 2**UNIFORM_BITS), which is below any total but zero.
//
// No SAT solver can compare two wide multipliers of different shapes. So the product is built here
// as the core builds it: the rows of long multiplication, of which three at a time are replaced by
// two. That this keeps their sum is proved as well.
module threshold (input clk);
  `include "core.vh"
  `include "window.vh"

  localparam WIDTH = TOTAL_BITS + UNIFORM_BITS, ROWS = 3 * UNIFORM_BITS - 4;

  function [2*WIDTH-1:0] two_rows(input [WIDTH-1:0] a, b, c);
    two_rows = {(a & b | c & (a ^ b)) << 1, a ^ b ^ c};
  endfunction

  reg [WIDTH-1:0] kept = 0;
  wire [WIDTH-1:0] factors = cycle == 0 ? {uniform, total} : kept;
  always @(posedge clk) kept <= factors;
  wire [WIDTH-1:0] its_total = factors[TOTAL_BITS-1:0], its_uniform = factors >> TOTAL_BITS;

  wire [WIDTH-1:0] row[ROWS];
  for (genvar i = 0; i < UNIFORM_BITS; i++) assign row[i] = its_uniform[i] ? its_total << i : 0;
  for (genvar i = 0; i < UNIFORM_BITS - 2; i++)
    assign {row[UNIFORM_BITS+2*i+1], row[UNIFORM_BITS+2*i]} =
        two_rows(row[3*i], row[3*i+1], row[3*i+2]);
  wire [WIDTH-1:0] product = row[ROWS-2] + row[ROWS-1];
  wire [TOTAL_BITS-1:0] expected = product >> UNIFORM_BITS;

  wire [WIDTH-1:0] a, b, c, sums, carries;
  assign {carries, sums} = two_rows(a, b, c);

  always @* if (at_end) begin
    two_rows_have_the_sum_of_three: assert (sums + carries == a + b + c);
    the_threshold_is_the_top_of_the_product: assert (threshold == expected);
    if (WIDTH <= 12) the_rows_make_the_product: assert (product == its_total * its_uniform);
    cover (threshold != 0);
  end
endmodule
