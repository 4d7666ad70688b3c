/* Predictions of a trained netkiln run, from C or any language that can call it. The manual's page
   is export.md.

   A function that fails returns NULL, and netkiln_error() tells why. None prints, exits or sets a
   signal handler. Any number of threads may use one model at once. */
#ifndef NETKILN_H
#define NETKILN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct netkiln_model netkiln_model;
typedef struct netkiln_answers netkiln_answers;

/* Zeros are the defaults. */
typedef struct netkiln_options {
  /* Loads plugins that came inside the run even if this user has never run them. They are native
     code, and can do anything that this process can. */
  int trust_plugins;
  /* How many threads share one call's rows. With 0 or 1, only the calling one works, and with -1
     as many as the process has cores. */
  int threads;
  /* Hears of doubtful input, such as a category that training never saw, before the call that got
     it returns. Several threads may call it at once. */
  void (*warn)(const char* message, void* context);
  void* context;
  /* Once another thread or a signal's handler sets this to other than 0, the calls fail soon. */
  const volatile int* stop;
  /* Libraries or sources to load in place of the run's plugins of the same names. NULL ends them.
   */
  const char* const* plugins;
  /* "f32", which NULL stands for, or "int16" for faster matmuls with rounded factors. */
  const char* precision;
} netkiln_options;

/* A run's folder, a sweep's, or the archive of either. `options` may be NULL. */
netkiln_model* netkiln_open(const char* path, const netkiln_options* options);
/* No call may still be using the model. */
void netkiln_close(netkiln_model* model);

typedef enum netkiln_kind {
  NETKILN_NUMBER,
  NETKILN_DATE,     /* A text such as 2024-01-31, or a count of days since 1970. */
  NETKILN_TIME,     /* A text such as 13:30, or a count of hours since midnight. */
  NETKILN_CATEGORY, /* A text, or a number that stands for the text of its digits. */
  NETKILN_PROSE,    /* Free text. */
  NETKILN_ARRAY,    /* An image is height, width, channels, with pixels from 0 to 255. */
  NETKILN_SEQUENCE  /* Up to shape[0] steps of shape[1] channels. */
} netkiln_kind;

/* An input or an output. It lasts as long as its model. */
typedef struct netkiln_field {
  const char* name;
  netkiln_kind kind;
  /* Of one row. An output of classes has their probabilities on its last axis. */
  size_t rank;
  const int64_t* shape;
  /* The categories that an input knows, or an output's classes. */
  size_t label_count;
  const char* const* labels;
} netkiln_field;

const netkiln_field* netkiln_inputs(const netkiln_model* model, size_t* count);
const netkiln_field* netkiln_outputs(const netkiln_model* model, size_t* count);

/* What a model's table of answers has a line for. */
typedef enum netkiln_lines {
  NETKILN_EACH_ROW,
  NETKILN_EACH_STEP,
  NETKILN_EACH_TOKEN
} netkiln_lines;

typedef struct netkiln_about {
  /* It was trained on a table, so its inputs have the names of columns. */
  int is_table;
  /* The column that names the rows or the series, or an empty text. */
  const char* id;
  netkiln_lines lines;
} netkiln_about;

const netkiln_about* netkiln_describe(const netkiln_model* model);

/* NULL, NaN and INT64_MIN are missing values. */
typedef enum netkiln_type {
  NETKILN_F32,
  NETKILN_F64,
  NETKILN_U8,
  NETKILN_TEXT, /* A `const char*` in UTF-8. */
  NETKILN_I64,  /* For one value a row. */
  NETKILN_DAYS, /* A date, as a double of days since 1970. */
  NETKILN_HOURS /* A time of day, as a double of hours since midnight. */
} netkiln_type;

/* One input's values for all the rows, as a file would have them: not scaled and not encoded. */
typedef struct netkiln_column {
  /* NULL for a lone array that has all the inputs' values, in their order. */
  const char* name;
  netkiln_type type;
  const void* values;
  /* Of one row. Rank 0 is one value. */
  size_t rank;
  const int64_t* shape;
  /* How many values lie from the start of one row to the next, or 0 if there is no gap. */
  int64_t stride;
  /* For sequences that are padded to their shape: each row's count of steps. Otherwise NULL. */
  const int64_t* lengths;
} netkiln_column;

/* Columns are found by name, and others are ignored. There is an answer for each row, but for the
   rows of a series only one: their forecast. */
netkiln_answers* netkiln_predict(const netkiln_model* model, const netkiln_column* columns,
                                 size_t column_count, int64_t rows);

/* These two give the table that `netkiln predict` prints, for any model: of columns, or of any file
   that the command reads. `options` may be NULL for the model's own. Of others, `trust_plugins`,
   `plugins` and `precision` do not count. */
netkiln_answers* netkiln_predict_table(const netkiln_model* model, const netkiln_column* columns,
                                       size_t column_count, int64_t rows,
                                       const netkiln_options* options);
netkiln_answers* netkiln_predict_file(const netkiln_model* model, const char* path,
                                      const netkiln_options* options);
/* Such a table's columns, which stand in the place of the outputs below. They last as long as the
   answers. Each has numbers, or else `labels` and classes, of which -1 is a missing one. */
const netkiln_field* netkiln_table(const netkiln_answers* answers, size_t* count, int64_t* rows);

/* An output's probabilities, or its numbers in the target's own units, row after row. */
const double* netkiln_numbers(const netkiln_answers* answers, size_t output);
/* For an output of classes: each prediction's position in `labels`. */
const int64_t* netkiln_classes(const netkiln_answers* answers, size_t output);
void netkiln_free(netkiln_answers* answers);

/* Why this thread's last failed call did. The text lasts until its next one. */
const char* netkiln_error(void);
/* Whether the cause lay in what was given, and not in the machine or in netkiln. */
int netkiln_error_is_input(void);

const char* netkiln_version(void);

#ifdef __cplusplus
}
#endif

#endif
