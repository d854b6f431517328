# The long forms of the fault tests; see docs/reliability.md. FAULT_SEED varies the random ones.
KILLS ?= 200
SOAK_SECONDS ?= 600
long_run = CK_TIMEOUT_MULTIPLIER=1000 FITD_BINARY=$(BUILD)/fitd $(1) $(FIXED_ADDRESSES) $(BUILD)/fitd-tests $(2)

.PHONY: test-faults test-kills test-disk test-injection test-soak

test-faults: ## Run the four long fault tests below, in turn
	@for target in test-kills test-disk test-injection test-soak; do $(MAKE) $$target || exit; done

test-kills: $(BUILD)/fitd $(BUILD)/fitd-tests ## Kill the daemon KILLS (200) times, and check what it kept
	$(call long_run,KILLS=$(KILLS) KILL_WITHIN_MS=400,kills_test)

test-disk: $(BUILD)/fitd $(BUILD)/fitd-tests ## Fill a larger disk, and make one read-only
	$(call long_run,DISK_MIB=256,disk_test)

test-injection: $(BUILD)/fitd $(BUILD)/fitd-tests ## Fail the Nth allocation and write of each request, for every N
	$(call long_run,INJECTIONS=1000000,injection_test)

test-soak: $(BUILD)/fitd $(BUILD)/fitd-tests ## Mixed work from 256 connections for SOAK_SECONDS (600)
	$(call long_run,SOAK_SECONDS=$(SOAK_SECONDS),soak_test)
