/* The library's square roots are the exact ones of the soft floats. */
extern float __sqrtsf2(float);
extern double __sqrtdf2(double);

float sqrtf(float value)
{
    return __sqrtsf2(value);
}

double sqrt(double value)
{
#if __DBL_MANT_DIG__ == 53
    return __sqrtdf2(value);
#else
    return __sqrtsf2(value);
#endif
}
