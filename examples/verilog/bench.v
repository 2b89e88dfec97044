// The board `fpga` around the starter CPU: 16K of ROM, 16K of RAM at 0x8000, and a UART at 0xFF00.
//
//   vvp -n bench +image=FILE.memh +trace=FILE +cycles=LIMIT
//
// The UART prints on standard output. The trace is for `isacc compare`.
module bench;
  reg         clock = 0, reset = 1;
  wire        retire, halted;
  wire [1:0]  write_bytes;
  wire [15:0] address, write_data;
  wire [15:0] second = address + 1;
  reg  [7:0]  memory [0:16'hFFFF];

  starter cpu (clock, reset, address, {memory[second], memory[address]}, write_data, write_bytes, retire, halted);

  always @(posedge clock)
    if (address == 16'hFF00 && write_bytes[0])
      $write("%c", write_data[7:0]);
    else if (address[15:14] == 2'b10) begin
      if (write_bytes[0]) memory[address] <= write_data[7:0];
      if (write_bytes[1]) memory[second] <= write_data[15:8];
    end

  reg [8 * 1024:1] path;
  reg [15:0]       pc, shown [0:15];
  reg              retired;
  integer          trace = 0, cycles = 0, limit = 1000000, index;

  initial begin
    if ($value$plusargs("image=%s", path)) $readmemh(path, memory);
    if ($value$plusargs("trace=%s", path)) trace = $fopen(path, "w");
    if ($value$plusargs("cycles=%d", limit)) ;
    #1 clock = 1;
    #1 {clock, reset} = 0;

    while (cycles < limit) begin
      #1 {retired, pc} = {retire, cpu.pc};
      if (retired) begin
        $fwrite(trace, "pc=%h", pc);
        if (write_bytes == 2'b01) $fwrite(trace, " ram[%h]=%h", address, write_data[7:0]);
        if (write_bytes == 2'b11) $fwrite(trace, " ram[%h]=%h", address, write_data);
      end
      clock = 1;
      #1 clock = 0;
      cycles = cycles + 1;
      if (retired) begin
        for (index = 0; index < 16; index = index + 1)
          if (cpu.r[index] !== shown[index]) begin
            shown[index] = cpu.r[index];
            $fwrite(trace, " r%0d=%h", index, shown[index]);
          end
        $fwrite(trace, " z=%h n=%h c=%h v=%h cycles=%0d\n", cpu.z, cpu.n, cpu.c, cpu.v, cycles);
        if (halted || cpu.pc == pc) limit = cycles;
      end
    end
    $display("stopped at %h after %0d cycles", pc, cycles);
  end
endmodule
