/* A C program that uses only what release 0.1.0 had. promises.sh compiles it against that. */
#include <nativebundle/nativebundle.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** steps) {
  const nb_options options = {.size = sizeof options};
  nb_bundle* bundle = NULL;
  nb_error* error = nb_open(count > 1 ? steps[1] + strlen("load=") : "", &options, &bundle);
  error = error != NULL ? error : nb_bundle_load_entries(bundle);
  if (error != NULL) {
    printf("error %s: %s\n", nb_code_name(nb_error_code(error)), nb_error_message(error));
    return 1;
  }
  printf("directory %s\n", nb_bundle_info(bundle)->directory);
  return 0;
}
