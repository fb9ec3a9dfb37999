/* The tests' assertions. EXPECT counts a failure and goes on; NEED stops. */
#pragma once
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static int failures;

#define EXPECT(holds) ((holds) ? 1 : (failures++, printf("FAILED %s:%d: %s (errno %d)\n", __FILE__, __LINE__, #holds, errno), 0))
#define NEED(holds) (EXPECT(holds) ? (void)0 : exit(1))
