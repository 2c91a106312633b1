#pragma once

#include "iceberg/scan/scan.h"

namespace carbon::iceberg {

/// Whether manifests can be written for the spec: Carbon knows each transform, and the table each source's type.
bool is_writable(const Scan& scan, const PartitionSpec& spec);

/// Fails with bad_request unless the type holds the value. Truncating can lead out of a type, and a far hour does.
Result<void> check_partition_value(const PartitionField& field, const Type& type, const Value& value);

/// Adds one field, given its source's value, to a partition in the form of ContentFile::Part::partition.
Result<void> append_partition_field(std::string& partition, const PartitionField& field, const Type& source,
                                    const Value& value);

}  // namespace carbon::iceberg
