/* Conversions between 64-bit floats and integers. */
#if __DBL_MANT_DIG__ == 53

#define WIDTH 64
#include "integer.h"

double __floatsidf(Signed32 value) { RETURN_AS_FLOAT(Unsigned32, value, value < 0); }
double __floatunsidf(Unsigned32 value) { RETURN_AS_FLOAT(Unsigned32, value, 0); }
Signed32 __fixdfsi(double value) { RETURN_AS_INTEGER(Unsigned32, 32, value, 1); }
Unsigned32 __fixunsdfsi(double value) { RETURN_AS_INTEGER(Unsigned32, 32, value, 0); }

double __floatdidf(Signed64 value) { RETURN_AS_FLOAT(Unsigned64, value, value < 0); }
double __floatundidf(Unsigned64 value) { RETURN_AS_FLOAT(Unsigned64, value, 0); }
Signed64 __fixdfdi(double value) { RETURN_AS_INTEGER(Unsigned64, 64, value, 1); }
Unsigned64 __fixunsdfdi(double value) { RETURN_AS_INTEGER(Unsigned64, 64, value, 0); }

double __floattidf(SignedWidest value) { RETURN_AS_FLOAT(UnsignedWidest, value, value < 0); }
double __floatuntidf(UnsignedWidest value) { RETURN_AS_FLOAT(UnsignedWidest, value, 0); }
SignedWidest __fixdfti(double value) { RETURN_AS_INTEGER(UnsignedWidest, WIDEST_BITS, value, 1); }
UnsignedWidest __fixunsdfti(double value) { RETURN_AS_INTEGER(UnsignedWidest, WIDEST_BITS, value, 0); }

#endif
