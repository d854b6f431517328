.PHONY: fixtures

fixtures: all ## Write this version's stored-data fixtures, unless it has been released
	@if git rev-parse --quiet --verify refs/tags/v$(VERSION) >/dev/null; then \
	    echo "v$(VERSION) is tagged, so its fixtures are final. Raise VERSION in the Makefile first." >&2; exit 1; fi
	@tests/fixtures/write $(BUILD)/fitd tests/fixtures/$(VERSION).tar.xz
