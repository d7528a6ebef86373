/* The method and the coefficients are fdlibm's, which Go uses too. The order of the operations is
 * what makes the last bit agree with Volcano's. */
#include "core/plugins/nodes/logarithm.h"

#define SQUARE_ROOT_OF_2 1.41421356237309504880
#define LOG_2_HIGH 6.93147180369123816490e-01
#define LOG_2_LOW 1.90821492927058770002e-10

double logarithm(uint32_t number)
{
    static const double series[] = {
        6.666666666666735130e-01, 3.999999999940941908e-01, 2.857142874366239149e-01,
        2.222219843214978396e-01, 1.818357216161805012e-01, 1.531383769920937332e-01,
        1.479819860511658591e-01,
    };
    double mantissa = number;
    double exponent = 0;

    while (mantissa >= SQUARE_ROOT_OF_2) {
        mantissa /= 2;
        exponent += 1;
    }

    double excess = mantissa - 1;
    double ratio = excess / (2 + excess);
    double square = ratio * ratio;
    double fourth = square * square;
    double odd =
        square * (series[0] + fourth * (series[2] + fourth * (series[4] + fourth * series[6])));
    double even = fourth * (series[1] + fourth * (series[3] + fourth * series[5]));
    double half_square = 0.5 * excess * excess;
    double correction = ratio * (half_square + (odd + even)) + exponent * LOG_2_LOW;

    return exponent * LOG_2_HIGH - ((half_square - correction) - excess);
}
