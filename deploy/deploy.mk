.PHONY: deb test-deploy

deb: ## Build a Debian package in build/
	@deploy/install-packages build deb
	@$(MAKE) all
	@deploy/build-deb $(BUILD)/fitd $(VERSION) $(BUILD)

test-deploy: ## As root: try the image, package, chart and replicas with the real programs (ONLY=name)
	@deploy/install-packages build deb deploy
	@$(MAKE) all
	@tests/deploy/run $(ONLY)
