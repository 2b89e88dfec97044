cpu tiny { word 16 }
memory ram { unit 8; address 16 }
registers gpr: 16 = r0..r7
flags z
