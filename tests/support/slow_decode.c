/* Preloaded into llama-server, this makes each batch take as long as on a slow machine, and logs it. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct batch { int32_t tokens; void *arrays[6]; }; /* the layout of llama_batch */

int32_t llama_decode(void *context, struct batch batch) {
    int32_t (*decode)(void *, struct batch) = dlsym(RTLD_NEXT, "llama_decode");
    double seconds = batch.tokens / atof(getenv("SLOW_TOKENS_A_SECOND"));
    struct timespec now, pause = {(time_t)seconds, (long)((seconds - (time_t)seconds) * 1e9)};
    clock_gettime(CLOCK_REALTIME, &now);
    double began = now.tv_sec + now.tv_nsec / 1e9;

    FILE *log = fopen(getenv("SLOW_LOG"), "a");
    fprintf(log, "%f %f %d\n", began, began + seconds, batch.tokens);
    fclose(log);
    nanosleep(&pause, NULL);
    return decode(context, batch);
}
