# Formatting and static checks. A C file is checked again only when it or a header changes.
project_files = $(sort $(shell find api core deploy docs server tests .ci -type f \( $(1) \) -not -path '*/node_modules/*'))
C_FILES = $(call project_files,-name '*.[ch]' -o -name '*.cc')
SHELL_FILES = $(shell grep -lE '^.!/(usr/)?bin/(env )?(ba)?sh' $(call project_files,-name '*.sh' -o -perm -u+x))
LINT_FLAGS := $(PROJECT_CPPFLAGS) -DFITD_VERSION='"lint"'
# Every TRY forks a path, and the default of 225,000 nodes a function takes most of CI's time.
ANALYSER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=20000

.PHONY: format lint run-lint lint-format lint-layers lint-c lint-shell lint-lua lint-python lint-js

format: ## Format the C sources
	@clang-format -i $(C_FILES)

lint: ## Install what is missing, then check formatting, warnings and lints in every language
	@deploy/install-packages build test lint node
	@$(MAKE) --keep-going run-lint

run-lint: lint-format lint-layers lint-c lint-shell lint-lua lint-python lint-js

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers:
	@tests/check-layers

lint-c: $(patsubst %,build/lint/%.ok,$(filter %.c %.cc,$(C_FILES)))

# The compiler runs with optimisation, since some of its warnings need it.
build/lint/%.c.ok: %.c .clang-tidy
	@echo "LINT $<"
	@mkdir -p $(@D)
	@$(CC) $(LINT_FLAGS) $(PROJECT_CFLAGS) -O2 -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -c $< -o $(@:.ok=.o)
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -std=gnu2x -fno-caret-diagnostics $(ANALYSER_FLAGS)
	@touch $@

build/lint/%.cc.ok: %.cc .clang-tidy
	@echo "LINT $<"
	@mkdir -p $(@D)
	@$(CXX) $(LINT_FLAGS) -std=c++17 $(WARNINGS) -Werror -fsyntax-only $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -std=c++17 -fno-caret-diagnostics
	@touch $@

lint-shell:
	@shellcheck --external-sources $(SHELL_FILES)

lint-lua:
	@luacheck --quiet --globals wrk init request -- tests/bench

lint-python:
	@flake8 tests

# NODE_TOOLS and CONSOLE_FORMAT are console.mk's.
lint-js: $(NODE_TOOLS)
	@$(CONSOLE_FORMAT) --check
	@$(NODE_BIN)/eslint --config tests/console/eslint.config.js --max-warnings 0 server/console tests/console
	@$(NODE_BIN)/tsc --project tests/console

-include $(shell find build/lint -name '*.d' 2>/dev/null)
