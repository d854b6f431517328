# Checks from other programs' side: exported models under ONNX Runtime, and a generated TypeScript client.
CLIENT_TOOLS := tests/clients/node_modules/.package-lock.json

.PHONY: test-clients

test-clients: ## Install what is missing, then run ONNX exports under ONNX Runtime, and a generated TypeScript client
	@deploy/install-packages build node
	@$(MAKE) $(BUILD)/fitd $(CLIENT_TOOLS)
	FITD_BINARY=$(BUILD)/fitd node --test tests/clients/*.test.js

$(CLIENT_TOOLS): tests/clients/package-lock.json
	npm ci --prefix tests/clients --ignore-scripts --no-audit --no-fund
	@touch $@
