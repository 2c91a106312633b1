#include "cli/command.h"

// conda-forge's build of the library replaces nothing by itself.
#ifdef CARBON_MIMALLOC
#include <mimalloc-new-delete.h>
#endif

int main(int argc, char** argv) { return carbon::cli::run_command_line(argc, argv, CARBON_VERSION); }
