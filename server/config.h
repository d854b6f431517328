/* Settings, from flags and their environment twins. */
#pragma once

#include "core/base/json/params.h"

typedef struct {
    const char *listen, *data, *models, *model_name;
    bool replica;
    double max_lag;
    param_value workers;
    size_t memory, max_upload, max_predictions;
    double keep_predictions;
    const char *tokens, *cors_origin, *tls_cert, *tls_key;
    const char *queue, *queue_name, *queue_credentials, *queue_ca, *queue_cert, *queue_key;
    double queue_timeout;
    const char *writer, *writer_ca, *name;
    size_t max_connections;
    double client_timeout, stop_delay;
    int log_level, log_format, simd;
    const char *token, *worker_token; /* from the environment only: a flag would show in the process list */
    enum { ACTION_SERVE, ACTION_WORK, ACTION_BACKUP, ACTION_CHECK, ACTION_HELP, ACTION_VERSION } action;
    const char *backup_folder;
} config;

status config_read(ctx *, int argc, char **argv, arena *keep, config *out);

void config_write_help(buffer *);
