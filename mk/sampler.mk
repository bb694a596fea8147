# The sampler that `plab profile` preloads. It has an unwinder of its own, so that it shares no lock
# with the program's, and binds at once, so that a signal handler never enters the loader.
$(eval $(call tree,preloaded,$$(CC),-O2 -fPIC -fvisibility=hidden))
$(BUILD)/sampler.so: $(call objects,preloaded,$(wildcard analysis/probe/sampler/*.c))
	$(LINK) -shared -static-libgcc -pthread -Wl,-z,now,--exclude-libs,ALL,--wrap=dl_iterate_phdr -ldl
all: $(BUILD)/sampler.so

# How often its intervals hold the truth.
$(BUILD)/bench-sampler: $(BUILD)/obj/tests/bench/sampler_coverage.o $(LIBRARY) | all $(BUILD)/stand_ins/shares
	$(LINK) $(LIBS)
