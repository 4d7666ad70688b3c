// test_private_host LIBRARY RUN TRUST X: opens the library with RTLD_LOCAL, leaves the folder, and
// prints the run's answer for one number.

#include <dlfcn.h>
#include <netkiln.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#define FUNCTION(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))

int main(int count, char** words) {
  void* library = count == 5 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr || chdir("/") != 0) {
    return 1;
  }
  const netkiln_options options{.trust_plugins = std::atoi(words[3])};
  netkiln_model* model = FUNCTION(netkiln_open)(words[2], &options);
  if (model == nullptr) {
    std::puts(FUNCTION(netkiln_error)());
    return 2;
  }
  const double x = std::atof(words[4]);
  const netkiln_column column{.type = NETKILN_F64, .values = &x};
  netkiln_answers* answers = FUNCTION(netkiln_predict)(model, &column, 1, 1);
  std::printf("%.9g\n", FUNCTION(netkiln_numbers)(answers, 0)[0]);
  FUNCTION(netkiln_free)(answers);
  FUNCTION(netkiln_close)(model);
  const bool has_leaked = dlsym(RTLD_DEFAULT, "netkiln_open") != nullptr ||
                          dlsym(RTLD_DEFAULT, "dnnl_version") != nullptr;
  return dlclose(library) != 0 || has_leaked ? 3 : 0;
}
