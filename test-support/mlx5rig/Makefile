CFLAGS ?= -O2 -g -fno-strict-aliasing -Wall -Wextra -Wno-missing-field-initializers
BUILD = ../target/mlx5rig

$(BUILD)/libmlx5rig.so: $(wildcard *.c *.h) $(BUILD)/make-tree
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden -o $@ $(filter %.c,$^) -pthread -ldl

$(BUILD)/make-tree: tools/make-tree.c host.c host.h
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^)

$(BUILD)/%: test/%.c $(BUILD)/libmlx5rig.so
	$(CC) $(CFLAGS) -o $@ $< -libverbs -lmlx5

.PHONY: check
check: $(BUILD)/malformed $(BUILD)/sick
	MLX5RIG_MODE=move ./run $(BUILD)/malformed
	MLX5RIG_MODE=sink ./run $(BUILD)/malformed
	MLX5RIG_FATAL=1 ./run $(BUILD)/malformed no-doorbell; test $$? = 99
	MLX5RIG_HOST=test/sick.host ./run $(BUILD)/sick
