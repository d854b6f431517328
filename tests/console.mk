# The web console's checks. Only these, and `make lint`, need Node.
NODE_TOOLS := tests/console/node_modules/.package-lock.json
NODE_BIN := tests/console/node_modules/.bin
CONSOLE_FORMAT := $(NODE_BIN)/prettier --config tests/console/package.json --log-level warn \
    server/console 'tests/console/*.js' 'tests/clients/*.{js,ts}'

.PHONY: test-console format-console

test-console: ## Install what is missing, then drive the console in Chromium and Firefox (SCREENSHOTS=folder keeps every view)
	@deploy/install-packages build node browser
	@$(MAKE) $(BUILD)/fitd $(NODE_TOOLS)
	FITD_BINARY=$(BUILD)/fitd node tests/console/all.js

format-console: $(NODE_TOOLS) ## Format the console and its tests
	@$(CONSOLE_FORMAT) --write

$(NODE_TOOLS): tests/console/package-lock.json
	npm ci --prefix tests/console --ignore-scripts --no-audit --no-fund
	@touch $@
