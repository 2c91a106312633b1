#include "cli/command.h"

int main(int argc, char** argv) { return carbon::cli::run_command_line(argc, argv, CARBON_VERSION); }
