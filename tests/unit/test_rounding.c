/* How a GPU rounds the operands of an update, at every number of the two 16-bit formats. */
#include "../../src/backend/cuda/rounding.h"
#include "../gpu/simulation.h"
#include "seeded.h"

#include <fenv.h>
#include <float.h>

static void assert_rounds(float value, bool is_fp16, int bits)
{
    assert_int_equal((is_fp16 ? fp16_of : bf16_of)(value), bits);
    assert_int_equal((is_fp16 ? fp16_of : bf16_of)(-value), bits | 0x8000);
}

static void check_format(bool is_fp16, int infinity, float largest)
{
    float step = 0;
    for (int bits = 0; bits < infinity; bits++) {
        float value = simulated_value_of((uint16_t)bits, is_fp16);
        if (bits + 1 < infinity)
            step = simulated_value_of((uint16_t)(bits + 1), is_fp16) - value;
        float middle = value + step / 2;
        assert_rounds(value, is_fp16, bits);
        assert_rounds(nextafterf(middle, 0), is_fp16, bits);
        assert_rounds(middle, is_fp16, bits + bits % 2);
        assert_rounds(nextafterf(middle, INFINITY), is_fp16, bits + 1);
    }
    assert_rounds(largest, is_fp16, infinity - 1);
    assert_rounds(FLT_MAX, is_fp16, infinity);
    assert_rounds(INFINITY, is_fp16, infinity);
}

static void each_number_goes_to_the_nearest_and_a_tie_to_the_even_one(void **state)
{
    (void)state;
    check_format(true, 0x7c00, 65504);
    check_format(false, 0x7f80, 0x1.fep127F);
}

/* Rounding their bits would make infinity of the first, and zero of the last. */
static void a_nan_stays_one(void **state)
{
    (void)state;
    static const uint32_t nans[] = {0x7f800001, 0x7fc00000, 0x7fffffff, 0xffffffff};
    for (size_t i = 0; i < sizeof nans / sizeof *nans; i++) {
        float value;
        memcpy(&value, &nans[i], sizeof value);
        assert_true(isnan(simulated_value_of(fp16_of(value), true)));
        assert_true(isnan(simulated_value_of(bf16_of(value), false)));
    }
}

int main(void)
{
    fesetenv(FE_DFL_ENV); /* Linking with -Ofast turns flush-to-zero on. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_number_goes_to_the_nearest_and_a_tie_to_the_even_one),
        cmocka_unit_test(a_nan_stays_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
