.PHONY: bench

bench: ## Time fitd beside its fastest peers (ONLY='words' picks rows)
	@deploy/install-packages build bench
	@$(MAKE) all
	@FITD_BINARY=$(BUILD)/fitd tests/bench/run $(ONLY)
