# Layout, static analysis and strict warnings, remembered per file until it or a header changes.
# tests/kernel/ has a kernel module, which builds only against the guests' headers.
# tests/cases/ has programs as users write them.
.PHONY: lint format
FILES ?= $(shell find $(wildcard analysis bench common companions datasets perceptron tests) \
                      -path tests/kernel -prune -o -path tests/cases -prune -o -name '*.[ch]' -print)

lint: $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(FILES)))
	@clang-format --dry-run --Werror $(FILES)

$(BUILD)/lint/%.ok: %.c .clang-tidy $(BUILD)/obj/flags
	@mkdir -p $(@D)
	$(call announce,LINT) $(CC) $(BASE_FLAGS) $(FILE_FLAGS_$<) -Werror -fsyntax-only \
	    -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	@clang-tidy --quiet $< -- $(BASE_FLAGS) $(FILE_FLAGS_$<) -Wno-unknown-warning-option \
	    >$@.log 2>&1 || { cat $@.log; false; }
	@mv $@.log $@

format:
	@clang-format -i $(FILES)
