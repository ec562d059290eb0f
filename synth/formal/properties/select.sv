// For `techmap`: a bit select that cannot be out of range needs no shifter, only multiplexers.
module \$shiftx (A, B, Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1;
  input [A_WIDTH-1:0] A;
  input [B_WIDTH-1:0] B;
  output [Y_WIDTH-1:0] Y;
  parameter _TECHMAP_CONSTMSK_B_ = 0, _TECHMAP_CONSTVAL_B_ = 0;
  localparam USED = $clog2(A_WIDTH);
  localparam [B_WIDTH-1:0] MAY_BE_SET = ~_TECHMAP_CONSTMSK_B_ | _TECHMAP_CONSTVAL_B_;
  localparam IN_RANGE = MAY_BE_SET >> USED === 0 && A_WIDTH == 1 << USED;
  localparam FITS = IN_RANGE && Y_WIDTH == 1 && USED > 0 && B_WIDTH >= USED + B_SIGNED;
  wire _TECHMAP_FAIL_ = !FITS;
  if (FITS) \$bmux #(.WIDTH(1), .S_WIDTH(USED)) select (.A(A), .S(B[USED-1:0]), .Y(Y));
endmodule
