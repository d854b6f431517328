.PHONY: test-aarch64

# These reach every vector kernel without starting the daemon.
AARCH64_TESTS := kernels_test learns_a_plain_signal a_row_alone a_step_is_stored

test-aarch64: ## Build for AArch64, and run the vector kernels' tests under qemu (ONLY=text picks others)
	@deploy/install-packages build test aarch64
	@tests/aarch64/run build/aarch64 $(or $(ONLY),$(AARCH64_TESTS))
