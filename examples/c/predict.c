/* Answers one row of a table model: predict RUN NAME=VALUE... With no values, lists its inputs. */
#include <netkiln.h>
#include <stdio.h>
#include <string.h>

static void show_warning(const char* message, void* stream) {
  fprintf(stream, "warning: %s\n", message);
}

static int fail(void) {
  fprintf(stderr, "%s\n", netkiln_error());
  return netkiln_error_is_input() ? 2 : 1;
}

static int list_inputs(const netkiln_model* model) {
  size_t count = 0;
  const netkiln_field* inputs = netkiln_inputs(model, &count);
  for (size_t i = 0; i < count; ++i) {
    puts(inputs[i].name);
  }
  return 0;
}

static void show_answers(const netkiln_model* model, const netkiln_answers* answers) {
  size_t count = 0;
  const netkiln_field* outputs = netkiln_outputs(model, &count);
  for (size_t i = 0; i < count; ++i) {
    const double* numbers = netkiln_numbers(answers, i);
    if (outputs[i].kind == NETKILN_CATEGORY) {
      const int64_t best = netkiln_classes(answers, i)[0];
      printf("%s: %s (%.3f)\n", outputs[i].name, outputs[i].labels[best], numbers[best]);
    } else {
      printf("%s: %g\n", outputs[i].name, numbers[0]);
    }
  }
}

/* Each column has one row, of text. A program that has numbers gives them as NETKILN_F64. */
static int answer(const netkiln_model* model, char** words, size_t count) {
  netkiln_column columns[count];
  const char* cells[count];
  for (size_t i = 0; i < count; ++i) {
    const char* name = strtok(words[i], "=");
    cells[i] = strtok(NULL, "");
    columns[i] = (netkiln_column){.name = name, .type = NETKILN_TEXT, .values = &cells[i]};
  }
  netkiln_answers* answers = netkiln_predict(model, columns, count, 1);
  if (answers == NULL) {
    return fail();
  }
  show_answers(model, answers);
  netkiln_free(answers);
  return 0;
}

int main(int count, char** words) {
  if (count < 2) {
    fputs("usage: predict RUN [NAME=VALUE...]\n", stderr);
    return 2;
  }
  const netkiln_options options = {.warn = show_warning, .context = stderr};
  netkiln_model* model = netkiln_open(words[1], &options);
  if (model == NULL) {
    return fail();
  }
  const int status = count == 2 ? list_inputs(model) : answer(model, words + 2, (size_t)count - 2);
  netkiln_close(model);
  return status;
}
