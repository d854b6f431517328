/* What this process may use: the machine's resources, less any affinity mask or cgroup limit. */
#pragma once

#include <stddef.h>

size_t machine_processors(void);
size_t machine_memory(void);

/* Raises the limit on open files, and returns it. */
size_t machine_raise_file_limit(void);
