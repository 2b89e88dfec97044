// The CPU of examples/cpus/starter.cpu, with the cycle counts that the description gives.
// Its one memory port reads two bytes at once, from any address, within the cycle.
module starter (
  input             clock,
  input             reset,
  output     [15:0] address,
  input      [15:0] read_data,
  output     [15:0] write_data,
  output     [1:0]  write_bytes,  // bit 0 enables the byte at `address`, and bit 1 the next
  output            retire,       // this cycle is the last of an instruction
  output reg        halted
);
  // An instruction takes a cycle to fetch, one for its extra word if it has that,
  // and one more if it uses memory or jumps.
  localparam FETCH = 0, EXTRA = 1, FINISH = 2;
  reg [1:0]  state;
  reg [15:0] pc, held, held_extra;
  reg [15:0] r [0:15];
  reg        z, n, c, v;

  // ---- Decoding ----

  wire [15:0] word  = state == FETCH ? read_data : held;
  wire [15:0] extra = state == EXTRA ? read_data : held_extra;
  wire [3:0]  major = word[15:12], code = word[11:8], high = word[7:4], low = word[3:0];

  wire is_alu    = major <= 2;
  wire is_far    = major == 3;           // a load or store with an extra word
  wire is_near   = major[3:2] == 2'b01;  // one with a short offset
  wire is_small  = major >= 8 && major <= 10;
  wire is_branch = major == 11;
  wire is_short  = major == 12 || major == 13;
  wire is_other  = word[15:8] == 8'hF0;
  wire is_not    = is_other && high == 0;
  wire is_push   = is_other && high == 1;
  wire is_pop    = is_other && high == 2;
  wire is_long   = is_other && (high == 3 || high == 4);
  wire is_via    = is_other && (high == 5 || high == 6);
  wire is_call   = major == 13 || is_other && (high == 4 || high == 6);

  wire has_extra = major == 2 || is_far || is_long;
  wire is_quick  = is_alu || is_small || is_not;
  assign retire  = !halted && (is_quick ? state == (has_extra ? EXTRA : FETCH) : state == FINISH);

  wire [15:0] next = pc + (has_extra ? 4 : 2);
  wire [15:0] sp = r[15], named = r[low];
  wire [15:0] small_number = {{8{word[7]}}, word[7:0]};

  // ---- Arithmetic ----

  localparam MOV = 0, ADD = 1, ADC = 2, SUB = 3, SBC = 4, CMP = 5, AND = 6, OR = 7, XOR = 8, SHL = 9, SHR = 10;
  wire [3:0]  operation = is_alu ? code : major == 8 ? MOV : major == 9 ? ADD : CMP;
  wire [3:0]  d = is_small || is_near ? code : is_alu || is_far ? high : low;
  wire [15:0] a = r[d];
  wire [15:0] b = is_small ? small_number : major == 0 ? named : major == 1 ? {12'b0, low} : extra;

  wire        subtracts  = operation >= SUB;
  wire        carry_in   = (operation == ADC || operation == SBC) && c;
  wire [16:0] sum        = subtracts ? {1'b0, a} - b - carry_in : {1'b0, a} + b + carry_in;
  wire        overflow   = (a[15] == b[15]) != subtracts && sum[15] != a[15];
  wire        sets_flags = (is_alu || is_small) && operation >= ADD && operation <= CMP;

  reg [15:0] result;
  always @* case (operation)
    MOV:                     result = b;
    ADD, ADC, SUB, SBC, CMP: result = sum[15:0];
    AND:                     result = a & b;
    OR:                      result = a | b;
    XOR:                     result = a ^ b;
    SHL:                     result = a << b;
    SHR:                     result = a >> b;
    default:                 result = $signed(a) >>> b;
  endcase

  // ---- Memory ----

  wire [1:0]  kind     = is_near ? major[1:0] : code[1:0];
  wire        is_byte  = (is_near || is_far) && kind[1];
  wire        is_store = (is_near || is_far) && kind[0] || is_push;
  wire        is_load  = (is_near || is_far) && !kind[0] || is_pop;
  wire [15:0] base     = r[is_near ? high : low];
  wire [15:0] offset   = is_far ? extra : is_byte ? {12'b0, low} : {11'b0, low, 1'b0};
  wire [15:0] place    = is_push ? sp - 2 : is_pop ? sp : code[2] && is_far ? extra : base + offset;

  assign address     = state == FETCH ? pc : state == EXTRA ? pc + 2 : place;
  assign write_data  = a;
  assign write_bytes = state == FINISH && is_store ? {!is_byte, 1'b1} : 2'b00;
  wire [15:0] loaded = is_byte ? {8'b0, read_data[7:0]} : read_data;

  // ---- Jumps ----

  reg holds;  // an odd code is the opposite of the even one before it
  always @* case (code[3:1])
    0:       holds = z;
    1:       holds = n != v;
    2:       holds = z || n != v;
    3:       holds = c;
    default: holds = z || c;
  endcase

  wire        jumps    = is_branch && holds != code[0] || is_short || is_long || is_via;
  wire [15:0] distance = is_branch ? small_number : {{4{word[11]}}, word[11:0]};
  wire [15:0] target   = is_long ? extra : is_via ? named : next + (distance << 1);

  // ---- State ----

  integer index;
  always @(posedge clock)
    if (reset) begin
      {state, pc, halted, z, n, c, v} <= 0;
      for (index = 0; index < 16; index = index + 1) r[index] <= 0;
    end else if (retire) begin
      state  <= FETCH;
      pc     <= jumps ? target : next;
      halted <= word == 16'hFFFF;
      if (sets_flags) {z, n, c, v} <= {sum[15:0] == 0, sum[15], sum[16], overflow};
      if (is_push) r[15] <= sp - 2;
      if (is_pop)  r[15] <= sp + 2;
      if (is_call) r[14] <= next;
      if (is_load) r[d] <= loaded;
      if (is_not)  r[d] <= ~a;
      if ((is_alu || is_small) && operation != CMP) r[d] <= result;
    end else if (!halted) begin
      state      <= state == FETCH && has_extra ? EXTRA : FINISH;
      held       <= word;
      held_extra <= extra;
    end
endmodule
