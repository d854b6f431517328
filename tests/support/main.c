/* Runs the registered tests: all, or those whose file or name holds one of the arguments. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/pool.h"
#include "core/math/linalg.h"
#include "core/math/simd.h"
#include "tests/support/test.h"

enum { MAX_TESTS = 4096, TIMEOUT_SECONDS = 60 };

/* The processes that run tests side by side. Many tests mostly wait, for a timer or a disk. */
enum { SHARES = 3 };

static struct {
    const TTest *test;
    size_t repeats;
} tests[MAX_TESTS];
static size_t test_count;

static char scratch_root[] = "/tmp/fitd-tests-XXXXXX";

static budget shared_budget = {.limit = 4 * GIB};
static warning_list warnings = {.lock = PTHREAD_MUTEX_INITIALIZER};
ctx *test_cx = &(ctx){.budget = &shared_budget, .warnings = &warnings};
arena *test_memory = &(arena){.budget = &shared_budget, .lock = PTHREAD_MUTEX_INITIALIZER};

void test_register(const TTest *test, size_t repeats) {
    if (test_count == MAX_TESTS)
        abort();
    tests[test_count].test = test;
    tests[test_count++].repeats = repeats;
}

const char *temporary_folder(void) {
    char *path = (char *)format("%s/XXXXXX", scratch_root);
    ck_assert_ptr_nonnull(mkdtemp(path));
    return path;
}

/* As the daemon takes it. */
static void narrow_vectors(const char *widest) {
    for (simd_level level = SIMD_BASELINE; level < simd_in_use; level++)
        if (text_equal(widest, simd_level_names[level]))
            simd_in_use = level;
}

static void set_up(void) {
    narrow_vectors(getenv("FITD_SIMD"));
    MUST(linalg_start(test_cx));
    MUST(pool_start(test_cx, (pool_options){.name = "test", .threads = 3, .width = 3}, &test_cx->pool));
}

static void tear_down(void) {
    arena_free(test_memory);
    warnings_free(&warnings);
    pool_stop(test_cx->pool);
    ck_assert_msg(shared_budget.used == 0, "%zu bytes are still charged to the budget",
                  (size_t)shared_budget.used);
}

static bool is_wanted(const TTest *test, int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        if (strstr(test->file, argv[i]) || strstr(test->name, argv[i]))
            return true;
    return argc == 1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position) {
    return remove(path);
}

/* Runs every `shares`-th of the wanted cases, from number `share`. */
static bool run_share(int argc, char **argv, size_t share, size_t shares) {
    Suite *suite = suite_create("fitd");
    TCase *all = tcase_create("all");
    tcase_add_checked_fixture(all, set_up, tear_down);
    tcase_set_timeout(all, TIMEOUT_SECONDS);
    size_t seen = 0;
    for (size_t i = 0; i < test_count; i++)
        for (int repeat = 0; is_wanted(tests[i].test, argc, argv) && repeat < (int)tests[i].repeats; repeat++)
            if (seen++ % shares == share)
                tcase_add_loop_test(all, tests[i].test, repeat, repeat + 1);
    suite_add_tcase(suite, all);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed;
}

static size_t count_wanted(int argc, char **argv) {
    size_t count = 0;
    for (size_t i = 0; i < test_count; i++)
        count += is_wanted(tests[i].test, argc, argv) ? tests[i].repeats : 0;
    return count;
}

int main(int argc, char **argv) {
    size_t shares = MIN(count_wanted(argc, argv), SHARES);
    if (shares == 0 || !mkdtemp(scratch_root))
        return EXIT_FAILURE;
    bool passed = true;
    for (size_t share = 0; share < shares; share++) {
        pid_t child = fork();
        if (child == 0)
            return run_share(argc, argv, share, shares) ? EXIT_SUCCESS : EXIT_FAILURE;
        passed &= child > 0;
    }
    for (int outcome; wait(&outcome) > 0;)
        passed &= outcome == 0;
    nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    if (!passed)
        puts("Some tests failed.");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
