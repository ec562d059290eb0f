// For `techmap`: to reach a cover is to break the assertion that it is never reached.
module \$cover (input A, EN);
  wire reached;
  \$_AND_ both (.A(A), .B(EN), .Y(reached));
  \$assert _TECHMAP_REPLACE_ (.A(1'b0), .EN(reached));
endmodule
