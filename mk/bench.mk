# The benchmark: the only program that needs OpenBLAS.
BENCH_SOURCES := $(wildcard bench/*.c)
FILE_FLAGS_bench/main.c = $(call package_flags,openblas)
FILE_FLAGS_bench/trial.c = -O3 $(call package_flags,openblas)

$(BUILD)/bench: $(call objects,obj,$(BENCH_SOURCES) perceptron/cli/inspect.c) \
                $(call objects,O3/obj,$(MEASURED_SOURCES)) \
                $(LIBRARY) | $(BUILD)/configs
	$(LINK) $(shell $(PKG_CONFIG) --libs openblas) $(LIBS)
