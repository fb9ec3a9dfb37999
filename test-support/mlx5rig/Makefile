CFLAGS ?= -O2 -g -fno-strict-aliasing -Wall -Wextra -Wno-missing-field-initializers
BUILD = ../target/mlx5rig

$(BUILD)/libmlx5rig.so: $(wildcard *.c *.h) $(BUILD)/make-tree $(BUILD)/bin/mlx5rig-listeners
	$(CC) $(CFLAGS) -shared -fPIC -fvisibility=hidden -o $@ $(filter %.c,$^) -pthread -ldl

$(BUILD)/make-tree: tools/make-tree.c host.c host.h
	mkdir -p $(BUILD)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^)

$(BUILD)/bin/mlx5rig-listeners: tools/listeners.c $(wildcard *.h)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $<

$(BUILD)/%: test/%.c $(wildcard test/*.h) $(BUILD)/libmlx5rig.so
	$(CC) $(CFLAGS) -o $@ $< -libverbs -lmlx5 -lrdmacm

.PHONY: check
check: $(addprefix $(BUILD)/,malformed sick datagram queues cm delay frozen)
	MLX5RIG_MODE=move ./run $(BUILD)/malformed
	MLX5RIG_MODE=sink ./run $(BUILD)/malformed
	MLX5RIG_FATAL=1 ./run $(BUILD)/malformed no-doorbell; test $$? = 99
	MLX5RIG_HOST=test/sick.host ./run $(BUILD)/sick
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_HOST=test/datagram.host ./run $(BUILD)/datagram
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=ib ./run $(BUILD)/queues
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=ib ./run $(BUILD)/cm
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=roce ./run $(BUILD)/cm
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_HOST=test/cm.host ./run $(BUILD)/cm described
	MLX5RIG_FATAL=1 MLX5RIG_MODE=move MLX5RIG_LINK=ib ./run $(BUILD)/frozen
	for thread in 0 1; do for mode in move sink; do for host in "" test/delay.host; do \
	    env MLX5RIG_FATAL=1 MLX5RIG_LINK=ib MLX5RIG_RTT_NS=10000000 MLX5RIG_THREAD=$$thread MLX5RIG_MODE=$$mode \
	        $${host:+MLX5RIG_HOST=$$host} ./run $(BUILD)/delay || exit; \
	done; done; done
