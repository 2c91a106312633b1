carbon_library(mirror connections sql)
# Only what links the mirror gets this; see fence.h.
target_compile_definitions(carbon_mirror PUBLIC CARBON_MAY_USE_MIRROR)
