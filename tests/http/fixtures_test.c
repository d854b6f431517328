/* What each release stored must open in this one and give the same answers. See tests/fixtures/write. */
#include <stdlib.h>
#include <xxhash.h>

#include "core/estimators/registry.h"
#include "core/pipeline/model_import.h"
#include "core/steps/registry.h"
#include "tests/support/client.h"

/* The fixtures may come from a processor with another vector width. */
static const double TOLERANCE = 1e-9;

static const char RELEASES[] = "tests/fixtures/*.tar.xz";

typedef struct {
    const char *archive, *folder;
    cJSON *records; /* [{path, body, reply}] */
} release;

static release unpack(size_t index) {
    release r = {nth_file(RELEASES, index), temporary_folder(), parse("[]")};
    ck_assert_int_eq(system(format("tar --extract --file %s --directory %s", r.archive, r.folder)), 0);
    span rest = read_file(format("%s/replies.jsonl", r.folder)), line;
    while (span_split(&rest, '\n', &line) && line.size) {
        cJSON *record;
        MUST(json_parse(test_cx, line, &record));
        json_append(r.records, record);
    }
    ck_assert_ptr_nonnull(r.records->child);
    return r;
}

/* 0.1.0 did not have this warning. */
static const cJSON *without_range_warnings(const cJSON *reply) {
    cJSON *warnings = json_get(reply, "warnings");
    for (int i = cJSON_GetArraySize(warnings); i-- > 0;)
        if (text_equal(json_text(cJSON_GetArrayItem(warnings, i), "code"), "out_of_range"))
            cJSON_DeleteItemFromArray(warnings, i);
    return reply;
}

/* Later releases may reword a warning. */
static void replay(fitd *d, const release *r, cJSON *record) {
    const char *path = text_at(record, "path");
    const cJSON *body = json_get(record, "body");
    cJSON *expected = json_get(record, "reply"), *warning;
    cJSON_ArrayForEach(warning, json_get(expected, "warnings"))
        cJSON_DeleteItemFromObject(warning, "message");
    const cJSON *reply = body ? ask(d, 200, "POST", path, json_string(body)) : get(d, path);
    assert_matches(body && strstr(r->archive, "/0.1.0.") ? without_range_warnings(reply) : reply, expected,
                   TOLERANCE, format("%s, %s: reply", r->archive, path));
}

/* Whether the record is of GET /v1/models/NAME. */
static bool describes_model(const cJSON *record) {
    return json_get(json_get(record, "reply"), "fitted");
}

LOOP_TEST(old_data_folders_give_the_same_replies, count_files(RELEASES)) {
    release r = unpack((size_t)_i);
    fitd *d = fitd_make(NULL);
    d->folder = format("%s/data", r.folder);
    ck_assert_msg(fitd_launch(d), "%s does not open: %.2000s", r.archive, fitd_log(d));
    for (cJSON *record = r.records->child; record; record = record->next)
        replay(d, &r, record);
    const cJSON *newest = at(get(d, "/v1/models?limit=1"), "items.0");
    ck_assert_uint_ge(count_at(get(d, format("/v1/models/%s/history", text_at(newest, "name"))), "items"), 1);
}

static void assert_explained(fitd *d, const cJSON *record) {
    const char *path = text_at(record, "path");
    const cJSON *reply = ask(d, 200, "POST", format("%s%cexplain=1", path, strchr(path, '?') ? '&' : '?'),
                             json_string(at(record, "body")));
    ck_assert_uint_eq(count_at(reply, "reasons"), count_at(reply, "predictions"));
}

LOOP_TEST(old_exported_files_predict_the_same, count_files(RELEASES)) {
    release r = unpack((size_t)_i);
    fitd *d = fitd_start(NULL);
    upload(d, "name=shop", read_file("tests/fixtures/shop.csv"));
    upload(d, "name=words", read_file("tests/fixtures/words.libsvm"));
    size_t imports = 0, predictions = 0;
    for (cJSON *record = r.records->child; record; record = record->next) {
        if (describes_model(record)) {
            const char *name = text_at(record, "reply.name");
            response reply = send_request(d, "POST", format("/v1/models/import?name=%s", name),
                                          read_file(format("%s/models/%s.fitd", r.folder, name)), NULL);
            ck_assert_msg(reply.code == 201, "%s, %s: %.1000s", r.archive, name, reply.body.data);
            assert_matches(at(parse(reply.body.data), "fitted"), at(record, "reply.fitted"), TOLERANCE, name);
            imports++;
        } else if (strstr(text_at(record, "path"), "/predict")) {
            replay(d, &r, record);
            assert_explained(d, record);
            predictions++;
        }
    }
    ck_assert(imports > 0 && predictions >= imports);
}

LOOP_TEST(a_forged_old_ensemble_is_refused_or_can_be_stored, count_files(RELEASES)) {
    span file = read_file(format("%s/models/bagging-classifier.fitd", unpack((size_t)_i).folder));
    size_t body = file.size - sizeof(XXH64_hash_t), refused = 0, unstorable = 0;
    for (size_t at = 0; at < body; at++) {
        SCRATCH(tmp, test_cx);
        BUFFER(forged, test_cx);
        BUFFER(stored, test_cx);
        buffer_add(&forged, file.data, body);
        forged.data[at] ^= 0x20;
        buffer_add(&forged, &(XXH64_hash_t){XXH3_64bits(forged.data, body)}, sizeof(XXH64_hash_t));
        model *m;
        if (model_import(test_cx, buffer_span(&forged), tmp, &m) == OK)
            unstorable += model_save(test_cx, m, &stored) != OK;
        else
            refused++;
    }
    ck_assert(refused > 0 && refused < body);
    ck_assert_uint_eq(unstorable, 0);
}

static void note_contents(const cJSON *document, cJSON *names) {
    json_set_flag(names, text_at(document, "estimator"), true);
    for (const cJSON *item = at(document, "steps")->child; item; item = item->next)
        json_set_flag(names, text_at(item, "step"), true);
}

static void require_fixture(const cJSON *names, const char *name) {
    ck_assert_msg(json_get(names, name),
                  "No fixture holds a %s. Add one to tests/fixtures/models.jsonl and run `make fixtures`.",
                  name);
}

TEST(every_estimator_and_step_has_a_fixture) {
    cJSON *names = parse("{}");
    for (size_t i = 0; i < count_files(RELEASES); i++)
        for (const cJSON *record = unpack(i).records->child; record; record = record->next)
            if (describes_model(record))
                note_contents(at(record, "reply"), names);
    for (size_t i = 0; i < estimator_count; i++)
        require_fixture(names, estimators[i]->name);
    for (size_t i = 0; i < step_count; i++)
        require_fixture(names, all_steps[i]->name);
}
