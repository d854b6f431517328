# `make help` lists the targets.
VERSION := 0.2.0
PREFIX ?= /usr/local

# SANITIZE=address (which includes UBSan) or SANITIZE=thread builds into a folder of its own.
BUILD ?= build$(if $(SANITIZE),/$(SANITIZE))
GENERATED := build/generated
ifeq ($(filter -j%,$(MAKEFLAGS)),)
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
endif
MAKEFLAGS += --no-builtin-rules --no-print-directory

CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g1
SANITIZER_address := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZER_thread := -fsanitize=thread
WARNINGS := -Wall -Wextra -Wshadow=local -Wformat=2 -Wvla -Wno-unused-parameter -Wno-missing-field-initializers
PROJECT_CPPFLAGS := -I. -isystem $(GENERATED) -D_GNU_SOURCE
PROJECT_CFLAGS := -std=gnu2x -pthread -fno-math-errno -fno-trapping-math $(WARNINGS) $(SANITIZER_$(SANITIZE))
HARDENING := -fstack-protector-strong -fstack-clash-protection
# The console's chart library, and its licence.
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js /usr/share/doc/libjs-chart.js/copyright
ONNX_PROTO ?= /usr/include/onnx/onnx.proto
LIBRARIES := -lmicrohttpd -lgnutls -lcjson -llapacke -lopenblas -lsqlite3 -lsleef -lutf8proc -lxxhash -lisal -lsnappy -lzstd -llz4 -lzip -lexpat -lprotobuf-c -lnats -lcurl -lstdc++ -lm
TEST_LIBRARIES = $(shell pkg-config --libs check) -lz

# Each NAME.simd.c is compiled once for each vector width; see core/math/simd.h.
VECTOR_WIDTHS := 16 $(if $(findstring x86_64,$(shell $(CC) -dumpmachine 2>/dev/null)),32 64)
VECTOR_FLAGS_32 := -mavx2 -mfma -mbmi -mbmi2 -mpopcnt
VECTOR_FLAGS_64 := $(VECTOR_FLAGS_32) -mavx512f -mavx512vl -mavx512bw -mavx512dq -mavx512cd -mprefer-vector-width=512

sources = $(sort $(shell find $(1) -name '*.c' -o -name '*.cc'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(filter-out %.simd.c,$(1))) \
    $(foreach width,$(VECTOR_WIDTHS),$(patsubst %,$(BUILD)/obj/%.$(width).o,$(filter %.simd.c,$(1))))
CORE_OBJECTS := $(call objects,$(call sources,core api)) $(BUILD)/obj/migrations.o $(BUILD)/obj/samples.o $(BUILD)/obj/shapes.o \
    $(call objects,$(GENERATED)/onnx.pb-c.c)
SERVER_OBJECTS := $(call objects,$(call sources,server)) $(BUILD)/obj/console.o
TEST_OBJECTS := $(call objects,$(call sources,$(addprefix tests/,support unit contract parity http)))
COMPILE = $(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(HARDENING) $(CFLAGS) -MMD -MP -c $< -o $@
LINK = $(CC) $(PROJECT_CFLAGS) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,-z,relro,-z,now $^ -o $@

.PHONY: all help run demo test test-sanitizers test-address test-thread run-tests reference install uninstall clean
.DELETE_ON_ERROR:

all: $(BUILD)/fitd ## Build build/fitd

help: ## List these targets
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 18

run: all ## Serve on 127.0.0.1:8080 with data in ./fitd-data
	$(BUILD)/fitd

demo: ## Install what is missing, build, train and predict, then keep serving
	@deploy/install-packages build demo
	@$(MAKE) all
	@docs/examples/demo.sh $(BUILD)/fitd

test: ## Install what is missing, build, and run the tests (ONLY=text picks some by file or name)
	@deploy/install-packages build test
	@$(MAKE) run-tests

test-sanitizers: test-address test-thread ## Run the tests under ASan with UBSan, and under TSan

test-address test-thread: test-%:
	@$(MAKE) run-tests SANITIZE=$*

# gcc 12's sanitizers crash at start-up on kernels that randomise 32 bits of an address, as Ubuntu's do.
FIXED_ADDRESSES = $(if $(SANITIZE),$(shell setarch -R true 2>/dev/null && echo setarch -R))

run-tests: export TSAN_OPTIONS += suppressions=$(CURDIR)/tests/support/thread-suppressions.txt
run-tests: $(BUILD)/fitd $(BUILD)/fitd-tests
	FITD_BINARY=$(BUILD)/fitd $(if $(SANITIZE),CK_TIMEOUT_MULTIPLIER=5) $(FIXED_ADDRESSES) $(BUILD)/fitd-tests $(ONLY)

reference: ## Rewrite docs/reference from the tables in the code
	@REWRITE_REFERENCE=1 $(MAKE) run-tests ONLY=the_reference_pages

install: all ## Install under PREFIX (/usr/local)
	install -D $(BUILD)/fitd $(DESTDIR)$(PREFIX)/bin/fitd

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/bin/fitd

clean: ## Delete build/
	rm -rf build

$(BUILD)/fitd: $(SERVER_OBJECTS) $(CORE_OBJECTS)
	@echo "LINK $@"
	@$(LINK) $(LIBRARIES)

$(BUILD)/fitd-tests: $(TEST_OBJECTS) $(CORE_OBJECTS)
	@echo "LINK $@"
	@$(LINK) $(TEST_LIBRARIES) $(LIBRARIES)

# Test code gains nothing from optimisation, and compiles in half the time without it.
$(TEST_OBJECTS): CFLAGS = -O0 -g1
$(BUILD)/obj/api/version.c.o: PROJECT_CPPFLAGS += -DFITD_VERSION='"$(VERSION)"'
$(BUILD)/obj/api/version.c.o: Makefile

$(BUILD)/obj/%.c.o: %.c
	@echo "CC   $<"
	@mkdir -p $(@D)
	@$(COMPILE)

$(BUILD)/obj/%.cc.o: %.cc
	@echo "CXX  $<"
	@mkdir -p $(@D)
	@$(CXX) $(PROJECT_CPPFLAGS) $(CPPFLAGS) -std=c++17 $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

# ONNX's messages as C structs, and the files that include them.
ONNX_USERS := core/interchange/onnx/graph.c tests/http/onnx_test.c
$(call objects,$(ONNX_USERS)) $(ONNX_USERS:%=build/lint/%.ok): $(GENERATED)/onnx.pb-c.c
$(GENERATED)/onnx.pb-c.c: $(ONNX_PROTO)
	@echo "PROTO $<"
	@mkdir -p $(@D)
	@protoc-c --c_out=$(@D) --proto_path=$(<D) $<

define VECTOR_RULE
$(BUILD)/obj/%.simd.c.$(1).o: %.simd.c
	@echo "CC   $$< ($(1)-byte vectors)"
	@mkdir -p $$(@D)
	@$$(COMPILE) $(if $(SANITIZE),,-O3) -DVEC_BYTES=$(1) $(VECTOR_FLAGS_$(1))
endef
$(foreach width,$(VECTOR_WIDTHS),$(eval $(call VECTOR_RULE,$(width))))

# $(call EMBED,name,files) compiles files into the table `embedded_NAME`; see core/base/embedded.h.
# The folders are prerequisites too, so that removing a file is noticed.
define EMBED
$(BUILD)/obj/$(1).o: $(2) $(sort $(dir $(2))) core/base/embed.sh
	@echo "EMBED $(1)"
	@mkdir -p $$(@D)
	@core/base/embed.sh $(1) $(2) | $$(CC) -x assembler -c - -o $$@
endef
$(eval $(call EMBED,shapes,api/openapi/shapes.txt))
$(eval $(call EMBED,migrations,$(sort $(wildcard migrations/*.sql))))
$(eval $(call EMBED,samples,$(sort $(wildcard core/data/samples/*.csv))))
$(eval $(call EMBED,console,$(sort $(shell find server/console -type f -not -name ".*")) $(CHART_JS)))

include $(wildcard tests/*.mk deploy/*.mk)
-include $(patsubst %.o,%.d,$(CORE_OBJECTS) $(SERVER_OBJECTS) $(TEST_OBJECTS))
