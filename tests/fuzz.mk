# libFuzzer targets; see docs/fuzzing.md. They need clang, so SANITIZE=fuzz is a build of its own.
FUZZERS := csv json_rows libsvm arff parquet xlsx tensors model_file boosters requests
FUZZ_SECONDS ?= 600

# clang 14 does not say that ASan is on in the way that gcc does. Its pointer check also stops at
# NULL + 0, which is how empty lists are walked here, and which gcc's check allows.
ifeq ($(SANITIZE),fuzz)
CC := clang
PROJECT_CPPFLAGS += -D__SANITIZE_ADDRESS__
PROJECT_CFLAGS += $(SANITIZER_address) -fno-sanitize=pointer-overflow -fsanitize=fuzzer-no-link -w
HARDENING :=
endif

FUZZ_OBJECTS := $(call objects,$(call sources,tests/fuzz))
FUZZ_HARNESS := $(filter-out $(FUZZERS:%=$(BUILD)/obj/tests/fuzz/%.c.o),$(FUZZ_OBJECTS))

.PHONY: fuzz fuzzers

fuzz: ## Fuzz each parser for FUZZ_SECONDS (600) under ASan and UBSan (ONLY='names' picks some)
	@deploy/install-packages build fuzz
	@$(MAKE) fuzzers SANITIZE=fuzz
	@tests/fuzz/run $(FUZZ_SECONDS) $(or $(ONLY),$(FUZZERS))

fuzzers: $(addprefix $(BUILD)/,$(FUZZERS))

$(addprefix $(BUILD)/,$(FUZZERS)): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.c.o $(FUZZ_HARNESS) $(CORE_OBJECTS)
	@echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer $(LIBRARIES)

-include $(FUZZ_OBJECTS:.o=.d)
