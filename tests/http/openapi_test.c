/* The OpenAPI document. Every other HTTP test checks its replies against it. */
#include "api/openapi/shapes.h"
#include "api/routes.h"
#include "tests/support/conformance.h"

static bool is_route(const char *name) {
    for (const route *r = routes; r < routes + route_count; r++)
        if (text_equal(r->name, name))
            return true;
    return false;
}

TEST(every_route_has_its_shapes_and_every_shape_its_route) {
    shapes known = {cJSON_Duplicate(at(openapi_document(), "components.schemas"), true), parse("{}"),
                    parse("{}")};
    MUST(json_keep(test_cx, test_memory, known.schemas));
    MUST(shapes_read(test_cx, &known));
    for (const route *r = routes; r < routes + route_count; r++) {
        ck_assert_msg(json_get(known.replies, r->name), "api/openapi/shapes.txt needs a line: %s -> ...",
                      r->name);
        ck_assert_msg(r->endpoint->body == BODY_NONE || r->endpoint->body_params ||
                          json_get(known.requests, r->name),
                      "api/openapi/shapes.txt needs a line: %s <- ...", r->name);
    }
    const cJSON *shape;
    cJSON_ArrayForEach(shape, known.replies)
        ck_assert_msg(is_route(shape->string), "There is no route %s", shape->string);
}

TEST(the_daemon_serves_the_document) {
    ck_assert_str_eq(json_string(get(fitd_start(NULL), "/openapi.json")), json_string(openapi_document()));
}

static const char *training_fault(const char *more) {
    return schema_fault(at(json_get(at(openapi_document(), "paths"), "/v1/models"),
                           "post.requestBody.content.application/json.schema"),
                        parse(quoted("{'dataset':'d','target':'y',%s}", more)));
}

TEST(request_schemas_follow_the_parameter_tables) {
    ck_assert_pstr_eq(training_fault("'estimator':'Ridge','params':{'alpha':2},'split':{'test_size':0.2},"
                                     "'steps':[{'step':'PolynomialFeatures','params':{'degree':2}}]"),
                      NULL);
    ASSERT_CONTAINS(training_fault("'estimator':'Ridge','params':{'alpha':-1}"), ".params.alpha");
    ASSERT_CONTAINS(training_fault("'estimator':'Ridge','params':{'C':1}"), ".params.C");
    ASSERT_CONTAINS(training_fault("'estimator':'Rigid'"), ".estimator");
    ASSERT_CONTAINS(training_fault("'steps':[{'step':'StandardScaler','params':{'with_mean':3}}]"),
                    ".steps[].params.with_mean");
}

TEST(a_reply_of_the_wrong_shape_is_noticed) {
    const cJSON *error = at(openapi_document(), "components.schemas.Error");
    ck_assert_pstr_eq(schema_fault(error, parse(quoted("{'error':'e','code':'c','field':null}"))), NULL);
    ASSERT_CONTAINS(schema_fault(error, parse(quoted("{'error':'e','code':'c','field':null,'new':1}"))),
                    ".new is not");
    ASSERT_CONTAINS(schema_fault(error, parse(quoted("{'error':'e','field':null}"))), ".code is absent");
    ASSERT_CONTAINS(schema_fault(error, parse(quoted("{'error':1,'code':'c','field':null}"))),
                    ".error has the wrong");
}
