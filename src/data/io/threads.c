#include "data/io/threads.h"

sr_thread_pool sr_command_threads = SR_THREAD_POOL(1);
