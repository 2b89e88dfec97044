/* Conversions between 32-bit floats and integers. */
#define WIDTH 32
#include "integer.h"

float __floatsisf(Signed32 value) { RETURN_AS_FLOAT(Unsigned32, value, value < 0); }
float __floatunsisf(Unsigned32 value) { RETURN_AS_FLOAT(Unsigned32, value, 0); }
Signed32 __fixsfsi(float value) { RETURN_AS_INTEGER(Unsigned32, 32, value, 1); }
Unsigned32 __fixunssfsi(float value) { RETURN_AS_INTEGER(Unsigned32, 32, value, 0); }

float __floatdisf(Signed64 value) { RETURN_AS_FLOAT(Unsigned64, value, value < 0); }
float __floatundisf(Unsigned64 value) { RETURN_AS_FLOAT(Unsigned64, value, 0); }
Signed64 __fixsfdi(float value) { RETURN_AS_INTEGER(Unsigned64, 64, value, 1); }
Unsigned64 __fixunssfdi(float value) { RETURN_AS_INTEGER(Unsigned64, 64, value, 0); }

float __floattisf(SignedWidest value) { RETURN_AS_FLOAT(UnsignedWidest, value, value < 0); }
float __floatuntisf(UnsignedWidest value) { RETURN_AS_FLOAT(UnsignedWidest, value, 0); }
SignedWidest __fixsfti(float value) { RETURN_AS_INTEGER(UnsignedWidest, WIDEST_BITS, value, 1); }
UnsignedWidest __fixunssfti(float value) { RETURN_AS_INTEGER(UnsignedWidest, WIDEST_BITS, value, 0); }
