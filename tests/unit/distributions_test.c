/* The expected values are SciPy 1.18's. They are compared as ratios, so the far tails count in full. */
#include "core/math/distributions.h"

#include <math.h>

#include "tests/support/test.h"

TEST(t_tails_match_scipy) {
    static const double cases[][3] = {
        {0, 5, 1.0},
        {1e-09, 3, 0.9999999992648948},
        {0.5, 1, 0.7048327646991335},
        {-2.2, 7, 0.06373101530263678},
        {1e8, 1, 6.366197723675814e-09},
        {1e+30, 4, 5.9999999999999954e-120},
        {1.7, 59, 0.0943975152426903},
        {1.8, 61, 0.07680591674932835},
        {40, 298, 7.823027069657772e-122},
        {1.5, 1e6, 0.1336147182367928},
        {1.96, 1e6, 0.04999606758526985},
        {30, 1e6, 1.2020094233664118e-197},
        {2, 2e9, 0.04550026403133586},
        {37, 2e9, 1.1453829337303684e-299},
        {3, INFINITY, 0.002699796063260191},
        {35, INFINITY, 2.2498214129451065e-268},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CLOSE(t_two_sided(cases[i][0], cases[i][1]) / cases[i][2], 1, 1e-12);
    ck_assert(t_two_sided(INFINITY, 3) == 0);
    ck_assert(isnan(t_two_sided(NAN, 3)) && isnan(t_two_sided(1, 0)));
}

TEST(f_tails_match_scipy) {
    static const double cases[][4] = {
        {0.01, 3, 10, 0.9985345070506094},
        {1, 1, 1, 0.5},
        {3.5, 4, 25, 0.021149090074959857},
        {1e12, 2, 40, 1.0485759995805683e-214},
        {1, 100, 100, 0.5},
        {1.01, 1999, 1e6, 0.37248163332890966},
        {2, 1999, 1e6, 2.167604711134547e-135},
        {300, 4, 1e7, 1.651074443925708e-258}, /* from the closed form, as SciPy has only nine digits here */
        {0.9, 500, 3, 0.6559030208743913},
        {50, 30, 2000, 8.383279537456555e-218},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CLOSE(f_upper_tail(cases[i][0], cases[i][1], cases[i][2]) / cases[i][3], 1, 1e-10);
}

TEST(chi_squared_tails_match_scipy) {
    static const double cases[][3] = {
        {0.1, 1, 0.7518296340458492},    {3, 2, 0.22313016014842982},
        {7, 5, 0.22064030793671066},     {1000, 4, 3.5694127797773694e-215},
        {2100, 1999, 0.056857482043121}, {1500, 101, 9.812426292767005e-248},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CLOSE(chi_squared_upper_tail(cases[i][0], (size_t)cases[i][1]) / cases[i][2], 1, 1e-10);
}

TEST(critical_values_match_scipy) {
    static const double cases[][3] = {
        {0.05, 1, 12.706204736174705},  {0.05, 296, 1.9680107275502556},      {0.001, 4, 8.610301581379275},
        {0.9, 12, 0.12834738079561137}, {0.05, INFINITY, 1.9599639845400547},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CLOSE(t_critical(cases[i][0], cases[i][1]), cases[i][2], 1e-13);
}
