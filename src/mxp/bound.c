/* The bound on the first residual. Refinement repairs a faulty factorisation, so only this bound
 * can reveal one. */
#include "mxp.h"

#include <math.h>

/* b - A x0 is the error of L U times x0. Roundings add up as a random walk, in proportion to the
 * shifted diagonal. The operands' share does not depend on N, and that of the FP32 sums grows with
 * the square root of their number. */
double first_residual_bound(struct first_residual_case solve)
{
    static const double operand_roundoffs[PRECISION_COUNT] = {
        [PRECISION_BF16] = 0x1p-8, [PRECISION_FP16] = 0x1p-11};
    const double sum_factor = 8, sum_roundoff = 0x1p-24;
    if (solve.n == 0)
        return 0;
    double sums = (double)(solve.panels + min64(solve.nb, solve.n));
    double error = operand_roundoffs[solve.precision] + sum_factor * sum_roundoff * sqrt(sums);
    return error * fmax(diagonal_shift(solve.n) * solve.x_inf / solve.b_inf, 1);
}
